"""Times whole runs with whichever priorpad is on the path: scenes in, one to a line, and figures out."""

import json
import sys
import time

import priorpad

if __name__ == "__main__":
    for line in sys.stdin:
        asked = json.loads(line)
        scene = asked["scene"]
        written = priorpad.load(scene).to_dict() if isinstance(scene, str) else scene
        started = time.perf_counter()
        result = priorpad.run(written | asked["changes"])
        print(json.dumps([time.perf_counter() - started, result.converged]), flush=True)
