"""What a column's name suggests to a reader, in English and in the commonest words of other languages."""

import re
import unicodedata
from functools import lru_cache


class Vocabulary:
    """`name in vocabulary` says whether a column is called so, whatever its case, accents and unit.

    Args:
        anywhere: Patterns, split by spaces, for a word of the name. An underscore stands for a space.
        alone: The same, for words that mean something else within a longer name.
    """

    def __init__(self, anywhere: str, alone: str = "") -> None:
        words, whole = ("|".join(each.split()).replace("_", " ") or "(?!)" for each in (anywhere, alone))
        self._pattern = re.compile(rf"\b({words})\b|^({whole})$")

    def __contains__(self, name: str) -> bool:
        return self._pattern.search(_words(name)) is not None


@lru_cache(maxsize=1_024)
def _words(name: str) -> str:
    plain = "".join(sign for sign in unicodedata.normalize("NFKD", name) if not unicodedata.combining(sign))
    plain = re.sub(r"(?<=.)[(\[].*", "", plain)
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[^\W\d])(?=\d)", " ", plain)
    return spaced.casefold().partition(" per ")[0].strip()


INPUTS = Vocabulary(
    r"""dos(e|es|is|age|ering) dawka conc [ck]on[cz]entra\w+ dilution time times zeit temps tiempo tempo tijd
    age alter edad idade eta leeftijd date datum fecha days? tage? jours? dias? giorn[oi] weeks? wochen?
    semaines? semanas? months? monat mois mes years? jahr annee an[no]o? hours? stunden? minutes? epoch
    доза концентрация время возраст 剂量 浓度 时间 用量 濃度 時間""",
    r"x x_\d+ t n input step iteration",
)
# As often what is measured as what is set.
SETTINGS = Vocabulary(r"temp temperatur[ea]? ph speed depth size load pressure voltage quantity qty")
OUTPUTS = Vocabulary(
    r"""respons[ea]s? outcome output target result effect effekt effet efecto wirkung antwort reponse
    respuesta resposta risposta yield ertrag rendement rendimiento mean average avg mittelwert
    moyenne media promedio viability inhibition activity absorbance signal growth price sales strength wage
    salary mpg diagnosis ответ отклик эффект 响应 反应 反応""",
    r"y z estimate value class label score rate od",
)
MEASUREMENTS = Vocabulary(r"weight mass height length width volume mean average gewicht poids peso")
GROUPS = Vocabulary(
    r"""gro?upe? grupp?[eo] arm sex gender geschlecht sexe sexo treat(ment|ed)? trt behandlung traitement
    tratamiento condition site cohort drug compound strain genotype species variety diet smoker группа""",
    r"state type male female",
)
# Labels of groups, as the names of columns that hold one group's values each.
ARMS = Vocabulary(r"control ctrl placebo vehicle untreated wt wild_?type kontrolle temoin")
REPLICATES = Vocabulary(
    r"rep repl repli[ck]\w+ repeat repeti\w+ wiederholung wdh повтор\w*",
    r"(run|trial|measurement|messung|mesure|reading|well|order|r)(_(no|nr|number|\d+))? first second third",
)
SUBJECTS = Vocabulary(
    "",
    r"""(subj(ect)?|patient|participant|person|individual|volunteer|child|student|pupil)(_(id|no|nr|number))?
    (proband|sujet|sujeto|paciente|animal|mouse|rat|chick|dog|cow|fish|tree|plant)(_(id|no|nr|number))?
    (plot|plate|batch|block)(_(id|no|nr|number))? (pat|p|s|usubj|subj)_?id""",
)
# These are subjects only where they are not inputs. A few of them are as often compared as groups.
CLUSTERS = Vocabulary(
    "",
    r"""(site|cent(re|er)|clinic|hospital|school|classroom|family|litter|cage|tank|herd|farm)(_(no|nr|number))?
    (lab(oratory)?|operator|rater|item|donor|specimen|sample|lot|run|experiment|study)(_(no|nr|number))?""",
)
# These number what was done to one subject.
REPEATS = Vocabulary(r"rep repl repli[ck]\w+ repeat visit occasion session row obs record")
SPREADS = Vocabulary(
    r"""sd se sem std stdev stddev stderr ci standard_(deviation|error) standardabweichung standardfehler
    ecart_type desviacion desvio""",
    r"""s de err error uncertainty sigma var variance cv iqr min max p_?value
    (lower|upper|low|high|lo|hi)(_\d+)?""",
)
STANDARD_ERRORS = Vocabulary(
    r"se sem stderr std_err(or)? standard_error standardfehler erreur_type",
    r"s_e(_m)? err error uncertainty sigma",
)
SPLITS = Vocabulary("", r"(is_)?(test|train) split fold")
SAMPLE_SIZES = Vocabulary("", r"n n_?obs (sample|group)_size effectif")
EVENTS = Vocabulary(
    r"""counts? number num cases events deaths births claims accidents crashes visits admissions defects
    failures incidents infections offspring eggs goals arrivals colonies falle casos"""
)
SUCCESSES = Vocabulary(
    r"""success(es)? positives? dead deaths died killed survived survivors respon(ded|ders) correct hits
    germinated affected cured tote? gestorben morts? deces muert[eo]s mort[io]s?"""
)
# Beside a column of successes, those that make up the trials. A negative control or a live birth is none.
FAILURES = Vocabulary(
    "",
    r"""((n|no|num|number)_)?(fail(ed|ures?)?|negatives?|a?live|living|surviv(ed|ors|ing)|wrong|misses)
    (in|un|non_?|not_)(correct|affected|germinated|cured|respon(ded|ders)) lebend(ig)? vivants? viv[aio]s?""",
)
TRIALS = Vocabulary(r"trials tested attempts exposed out_of versuche getestet essais ensayos")
# These are trials only where the values bear it out.
TOTALS = Vocabulary(r"n totals? totale gesamt anzahl effectif (sample|group|batch)_size")
EXPOSURES = Vocabulary(
    r"exposure (person|patient)_?(time|years|months|days) p_?y(ea)?rs population pop at_risk holders"
)
# These are as often inputs, so they are an exposure only beside a column that names events.
EXTENTS = Vocabulary(r"(years|months|weeks|days|hours|duration|area|miles|km)(_(observed|exposed|driven))?$")
LIFETIMES = Vocabulary(r"time years months weeks days hours duration life lifetime survival cycles futime")
# Beside a lifetime, whether it ended or was cut short.
ENDINGS = Vocabulary("", r"failed failure event status (is_|right_)?censor(ed|ing)? cens died dead death")
CENSORED = Vocabulary("", r"(is_|right_)?censor(ed|ing)? zensiert censure")
ANSWERS = Vocabulary("", r"yes no y n true false ja nein oui non si dead alive pass fail positive negative")
