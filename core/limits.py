"""How much input is accepted. The manual lists each limit that says what it counts."""

from typing import Annotated

FILE_BYTES: Annotated[int, "Bytes in a file"] = 200_000_000
UNPACKED_BYTES: Annotated[int, "Bytes that a link unpacks to"] = 2_000_000
UNPACKED_RATIO: Annotated[int, "Times its packed size that a figure's scene unpacks to"] = 100
LESSON_STEPS: Annotated[int, "Steps in a lesson"] = 40
PANELS: Annotated[int, "Panels in a figure"] = 9
FORMULA_LENGTH: Annotated[int, "Characters in a formula"] = 500
FORMULA_DEPTH: Annotated[int, "Levels in a formula"] = 40
NAME_LENGTH: Annotated[int, "Characters in a name"] = 80
NOTE_LENGTH: Annotated[int, "Characters in a note"] = 2_000
MAGNITUDE = 1e100

BELIEFS: Annotated[int, "Beliefs of one expert, counting the shared ones"] = 16
STRENGTH: Annotated[float, "A belief's strength"] = 1e6
EXPERTS: Annotated[int, "Experts"] = 100
FEW_EXPERTS = 6  # who each get a colour of their own. More are a crowd
REGION_PARTS: Annotated[int, "Parts of a region"] = 16
STROKES: Annotated[int, "Strokes in a guide"] = 32
PATH_POINTS: Annotated[int, "Points in a line"] = 2_000
POINTS_PER_BELIEF = 512

ROOMS: Annotated[int, "Rooms on a server"] = 1_000
ROOM_DAYS: Annotated[int, "Days that a room outlasts its last change"] = 30
ROOM_BYTES: Annotated[int, "Bytes in a room's scene"] = 5_000_000
ANSWERS: Annotated[int, "Answers in a room"] = 200
ANSWER_BYTES: Annotated[int, "Bytes in an answer"] = 100_000
GUESTS: Annotated[int, "Guests in a room at once, on each replica"] = 400
ROOMS_A_MINUTE: Annotated[int, "New rooms a minute from one address"] = 10
SENDS_A_MINUTE: Annotated[int, "A guest's sendings a minute"] = 10
GESTURES_A_MINUTE: Annotated[int, "A guest's gestures a minute"] = 240

ROWS: Annotated[int, "Rows"] = 2_000_000
COLUMNS: Annotated[int, "Columns"] = 500
SKETCH_ROWS: Annotated[int, "Rows that the pad shows and can move"] = 5_000
INPUTS: Annotated[int, "Inputs"] = 200
CATEGORIES: Annotated[int, "Labels of a category"] = 100
CYCLES: Annotated[int, "Periods in an input's range"] = 400
GROUPS: Annotated[int, "Labels that get a curve each"] = 8
ENCODED_VALUES: Annotated[int, "Rows times inputs, counting each label"] = 250_000_000
SWEEP_FITS: Annotated[int, "Fits in a sweep"] = 200
SUBJECT_COLUMNS: Annotated[int, "Columns of subjects"] = 3
OUTER_EFFECTS: Annotated[int, "Levels and slopes beside the column with most subjects"] = 1_000
SUBJECT_VALUES: Annotated[int, "Subjects' levels and slopes times draws"] = 40_000_000

LAYERS: Annotated[int, "Hidden layers"] = 3
WIDTH: Annotated[int, "Units in a layer"] = 256
WEIGHTS: Annotated[int, "Weights of a network"] = 60_000
SMOOTH_FEATURES: Annotated[int, "Numeric inputs and labels of the smooth model"] = 1_200

CHAINS: Annotated[int, "Chains"] = 64
DRAWS: Annotated[int, "Draws"] = 100_000
KEPT_WEIGHTS: Annotated[int, "Draws times weights"] = 50_000_000
ITERATIONS: Annotated[int, "Iterations"] = 50_000
LEAPFROG_STEPS: Annotated[int, "Leapfrog steps"] = 1_024

MODEL_PARAMETERS: Annotated[int, "Parameters of a formula"] = 16
GROUPED_PARAMETERS: Annotated[int, "Parameters of a formula, counting each label's"] = 80
QUESTIONS: Annotated[int, "Questions, expectations, or places to predict at"] = 16
PLAN_PLACES: Annotated[int, "Places in a plan"] = 100
PLAN_SIZES: Annotated[int, "Sizes in a plan"] = 12
PLAN_ROWS: Annotated[int, "Rows in a planned study"] = 10_000_000

PARAMETERS: Annotated[int, "Parameters of a simulator"] = 128
FEW_PARAMETERS = 4  # of a simulator, whose regions are then searched and drawn as boxes
BOXED_PARAMETERS: Annotated[int, "Parameters for `classic`, `omc`, or a stated `box` in JAX"] = 10
SIMULATOR_INPUTS: Annotated[int, "Inputs of a simulator"] = 8
NAMED_FORMULAS: Annotated[int, "A simulator's formulas of each kind"] = 128
OBSERVED_VALUES: Annotated[int, "Observed values"] = 1_024
SEEDS: Annotated[int, "Seeds"] = 200_000
STARTS: Annotated[int, "Starts"] = 32
SAMPLES_PER_REGION: Annotated[int, "Samples in a region"] = 10_000
ROMC_SAMPLES: Annotated[int, "Samples in all regions"] = 10_000_000
