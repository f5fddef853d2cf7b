BEGIN TRANSACTION;
CREATE TABLE answers (
        number INTEGER PRIMARY KEY, room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
        guest TEXT NOT NULL, name TEXT NOT NULL, beliefs TEXT NOT NULL, removed INTEGER NOT NULL DEFAULT 0,
        UNIQUE (room, guest)
    );
INSERT INTO "answers" VALUES(1,'FG8byI-inJDQD2Dg','043a718774c572bd8a25adbeb1bfcd5c0256ae11cecf9f9c3f925d0e52beaf89','Ann','[{"type": "near", "curve": [[0.0, 0.0], [35.0, 120.0]], "tolerance": 9.0, "strength": 6.0, "firm": true, "enabled": true}]',0);
CREATE TABLE questions (
        room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
        question TEXT NOT NULL, weights TEXT NOT NULL, scene TEXT NOT NULL
    );
INSERT INTO "questions" VALUES('FG8byI-inJDQD2Dg','{"priorpad": 2, "kind": "network", "title": "Stopping distance", "seed": 0, "inputs": [{"name": "speed", "range": [0.0, 35.0], "unit": "mph"}], "output": {"name": "distance", "type": "regression", "range": [-20.0, 160.0], "unit": "ft"}, "smooth": {"smoothing": 0.2}, "beliefs": [], "ask": {"text": "How far?", "tools": ["curve", "interval"]}, "inference": {"method": "auto", "draws": 800, "chains": 8, "target_acceptance": 0.8}}','{"ann": 1.5}','{"priorpad": 2, "kind": "network", "title": "Stopping distance", "note": "50 cars of the 1920s (Ezekiel 1930).", "seed": 0, "inputs": [{"name": "speed", "range": [0.0, 35.0], "unit": "mph"}], "output": {"name": "distance", "type": "regression", "range": [-20.0, 160.0], "unit": "ft"}, "smooth": {"smoothing": 0.2}, "beliefs": [{"type": "monotone", "guide": "speed", "region": {"box": {"speed": [0.0, 22.0]}}, "strength": 1000.0, "firm": true, "form": "cosine", "enabled": true}], "data": {"builtin": "cars"}, "inference": {"method": "auto", "draws": 800, "chains": 8, "target_acceptance": 0.8}}');
CREATE TABLE rooms (
        key TEXT PRIMARY KEY, host TEXT UNIQUE NOT NULL, state TEXT NOT NULL DEFAULT 'open',
        hides_names INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0, expires REAL NOT NULL
    );
INSERT INTO "rooms" VALUES('FG8byI-inJDQD2Dg','5e9ebf9721795ee2e499adb15f9ccea0471b523801db18d73db32b35f421d02b','open',0,1,1000000000000.0);
COMMIT;
PRAGMA user_version = 1;
