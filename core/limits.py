"""How much input is accepted. docs/scene.md states the same figures."""

FILE_BYTES = 200_000_000
# A packed scene may unpack to this size, or to this many times its own.
UNPACKED_BYTES = 2_000_000
UNPACKED_RATIO = 100
LESSON_STEPS = 40
PANELS = 9
FORMULA_LENGTH = 500
FORMULA_DEPTH = 40
NAME_LENGTH = 80
NOTE_LENGTH = 2_000
MAGNITUDE = 1e100

BELIEFS = 16  # in one prior: a scene's, or each expert's
STRENGTH = 1e6
EXPERTS = 100
FEW_EXPERTS = 6  # who each get a colour of their own. More are a crowd
REGION_PARTS = 16
STROKES = 32
PATH_POINTS = 2_000
POINTS_PER_BELIEF = 512

ROOMS = 1_000  # on one server
ROOM_DAYS = 30  # after its last change
ROOM_BYTES = 5_000_000  # of its scene, as JSON
ANSWERS = 200  # in one room
ANSWER_BYTES = 100_000
GUESTS = 400  # who have one room open on one server
# In any one minute: by one address, and by one guest.
ROOMS_A_MINUTE = 10
SENDS_A_MINUTE = 10
GESTURES_A_MINUTE = 240

ROWS = 2_000_000
COLUMNS = 500
SKETCH_ROWS = 5_000
INPUTS = 200
CATEGORIES = 100
CYCLES = 400  # of an input's period, in its range
GROUPS = 8  # labels that get a curve each
ENCODED_VALUES = 250_000_000  # rows times inputs, with one input for each category
SWEEP_FITS = 200
SUBJECT_COLUMNS = 3
OUTER_EFFECTS = 1_000  # labels times what varies, in all columns of subjects but the one with most labels
SUBJECT_VALUES = 40_000_000  # draws times all subjects' effects

LAYERS = 3
WIDTH = 256
WEIGHTS = 60_000
SMOOTH_FEATURES = 1_200

CHAINS = 64
DRAWS = 100_000
KEPT_WEIGHTS = 50_000_000
ITERATIONS = 50_000
LEAPFROG_STEPS = 1_024

PARAMETERS = 128
MODEL_PARAMETERS = 16
GROUPED_PARAMETERS = 80  # with one for each label
FEW_PARAMETERS = 4  # of a simulator, whose regions are then searched and drawn as boxes
BOXED_PARAMETERS = 10
SIMULATOR_INPUTS = 8
NAMED_FORMULAS = 128
OBSERVED_VALUES = 1_024
QUESTIONS = 16
PLAN_PLACES = 100
PLAN_SIZES = 12
PLAN_ROWS = 10_000_000
SEEDS = 200_000
STARTS = 32
SAMPLES_PER_REGION = 10_000
ROMC_SAMPLES = 10_000_000
