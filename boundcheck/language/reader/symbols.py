"""What LaTeX's commands mean in mathematics. Each has one spelling here, and `SYNONYMS` gives the others."""

from boundcheck.language.printing import GREEK


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def _spellings(table: dict[str, str]) -> dict[str, str]:
    return {other: usual for usual, others in table.items() for other in others.split()}


LETTERS = {
    **{"\\" + name: name for name in GREEK if name != "eps"},
    **{name: name[1:] for name in commands("iota upsilon pi Pi Xi Upsilon ell hbar aleph imath jmath")},
    **{name: name[1:] for name in commands("varphi vartheta varrho varsigma varpi varkappa")},
    r"\varepsilon": "eps",
}
"""The commands that are letters, with their names in a claim."""

SYNONYMS = {
    **{letter: "\\" + name for name, letter in GREEK.items() if name != "eps"},
    **_spellings(
        {
            r"\le": r"\leq \leqslant \leqq ≤ ⩽ <=",
            r"\ge": r"\geq \geqslant \geqq ≥ ⩾ >=",
            r"\ne": r"\neq ≠ !=",
            "<": r"\lt \lneq",
            ">": r"\gt \gneq",
            "=": "==",
            ":=": r"\coloneqq \coloneq \triangleq \defeq \eqdef \doteq \eqqcolon =: ≔",
            r"\lesssim": "≲",
            r"\gtrsim": "≳",
            r"\in": "∈",
            "-": "− –",
            r"\cdot": r"\cdotp · ⋅",
            r"\times": "×",
            "*": r"\ast ∗",
            "/": r"\slash \div ÷",
            ":": r"\colon",
            r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \dotso … ⋯ ...",
            r"\frac": r"\tfrac \dfrac \cfrac \nicefrac \sfrac",
            r"\binom": r"\tbinom \dbinom",
            r"\wedge": r"\land ∧",
            r"\vee": r"\lor ∨",
            r"\neg": r"\lnot ¬",
            r"\implies": r"\Rightarrow \Longrightarrow ⇒ ⟹",
            r"\iff": r"\Leftrightarrow \Longleftrightarrow ⇔ ⟺",
            r"\to": r"\rightarrow \longrightarrow →",
            "|": r"\vert",
            r"\|": r"\Vert ‖",
            r"\{": r"\lbrace",
            r"\}": r"\rbrace",
            "[": r"\lbrack",
            "]": r"\rbrack",
            "(": r"\lparen",
            ")": r"\rparen",
            r"\langle": "⟨",
            r"\rangle": "⟩",
            r"\lfloor": "⌊",
            r"\rfloor": "⌋",
            r"\lceil": "⌈",
            r"\rceil": "⌉",
            r"\top": r"\intercal ⊤",
            r"\infty": "∞",
            r"\pi": r"π \uppi",
            r"\epsilon": "ϵ",
            r"\ell": "ℓ",
            r"\sum": "∑",
            r"\prod": "∏",
            r"\int": "∫",
            r"\nabla": "∇",
            r"\sqrt": "√",
            r"\forall": "∀",
            "'": "′ ’",
            r"\hat": r"\widehat",
            r"\tilde": r"\widetilde",
            r"\bar": r"\overline \widebar",
            r"\check": r"\widecheck",
            r"\vec": r"\overrightarrow",
            r"\mathbf": r"\boldsymbol \bm \pmb \bold \symbf \mathbfit \textbf",
            r"\mathbb": r"\mathbbm \mathds \Bbb \mathbbold \vmathbb",
            r"\mathrm": r"\mathup \mathsf \mathtt",
            r"\text": r"\textrm \textnormal \textup \textit \textsf \texttt \textsc \mbox \hbox \emph",
            r"\operatorname": r"\operatornamewithlimits",
            r"\\": r"\cr \newline",
        }
    ),
}

ACCENTS = {name: name[1:] for name in commands("hat tilde bar check vec dot ddot breve acute grave")} | {
    r"\underline": "under",
    r"\mathring": "ring",
}
FONTS = {r"\mathbf": "bf", r"\mathcal": "cal", r"\mathbb": "bb", r"\mathfrak": "frak", r"\mathscr": "scr"}
"""The fonts that make another symbol of a letter, with the ending of its name."""
WORD_FONTS = commands("mathrm mathit mathnormal operatorname")
SWITCHES = {
    r"\bf": r"\mathbf",
    r"\cal": r"\mathcal",
    r"\it": r"\mathit",
    **dict.fromkeys(commands("rm sf tt sc"), r"\mathrm"),
}
MARKS = {
    r"\prime": "'",
    "*": "star",
    r"\star": "star",
    "+": "plus",
    "-": "minus",
    r"\dagger": "dagger",
    r"\circ": "circ",
    r"\perp": "perp",
    r"\sharp": "sharp",
    r"\flat": "flat",
    r"\natural": "natural",
}
"""Superscripts that are part of a name."""

TOUCHING, BLANK, THIN, WIDE, BREAK = range(5)
"""What lies between two symbols. A blank in the source is not printed, but shows what its author groups."""
SPACES = {
    **dict.fromkeys([*commands(", ; : > thinspace medspace thickspace enspace space"), "\\ ", "~"], THIN),
    **dict.fromkeys(commands("quad qquad hfill"), WIDE),
    **dict.fromkeys(["&", "\\\\"], BREAK),
}
INVISIBLE = {"$"} | commands(
    "! / ( ) [ ] - limits nolimits displaystyle textstyle scriptstyle scriptscriptstyle nonumber notag qedhere "
    "allowbreak nobreak displaybreak relax strut mathstrut negthinspace negmedspace negthickspace xspace "
    "small footnotesize scriptsize tiny normalsize large Large boldmath protect"
)
INVISIBLE_WITH_ARGUMENT = commands("label tag hspace vspace phantom hphantom vphantom color mspace")
WRAPPERS = commands(
    "mathop mathbin mathrel mathord mathopen mathclose mathinner mathpunct ensuremath smash boxed lefteqn "
    "mathclap mathllap mathrlap shoveleft shoveright substack"
)
"""They print their argument as it is."""
SIZES = commands(
    " ".join(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m"))
)
DISPLAYS = words(
    "equation align aligned alignat alignedat gather gathered multline multlined split eqnarray "
    "flalign displaymath math subarray"
)

BRACKETS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
    r"\llbracket": r"\rrbracket",
}
BARS = ("|", r"\|")
SIDED_BARS = {r"\lvert": ("|", 1), r"\rvert": ("|", -1), r"\lVert": (r"\|", 1), r"\rVert": (r"\|", -1)}

COMPARISONS = {
    "<": "<",
    ">": ">",
    "=": "==",
    ":=": "==",
    r"\le": "<=",
    r"\ge": ">=",
    r"\ne": "!=",
    r"\lesssim": "<~",
    r"\gtrsim": ">~",
}
RELATIONS = frozenset(COMPARISONS) | commands(
    "in notin ni sim simeq approx asymp equiv cong propto ll gg prec succ preceq succeq preccurlyeq succcurlyeq "
    "subset subseteq subsetneq supset supseteq to mapsto gets leftarrow implies iff perp mid nleq ngeq"
)
SIGNS = frozenset(("+", "-", r"\pm", r"\mp"))
TIMES = frozenset((r"\cdot", r"\times", "*"))
OTHER_PRODUCTS = commands("otimes odot circ star bullet diamond boxtimes")
OTHER_SUMS = commands("cup cap setminus backslash oplus ominus sqcup uplus triangle smallsetminus")
PUNCTUATION = frozenset((",", ";", ":", "."))
INFIX = (
    RELATIONS | SIGNS | TIMES | OTHER_PRODUCTS | OTHER_SUMS | PUNCTUATION | commands("wedge vee bmod") | {"/"}
)

FUNCTIONS = {
    **{name: name for name in words("exp log sin cos tan sinh cosh tanh erf erfc sign sqrt")},
    **{name: name for name in words("asin acos atan asinh atanh abs floor ceil")},
    **_spellings(
        {"log": "ln", "log2": "lg", "sign": "sgn", "asinh": "arsinh arcsinh", "atanh": "artanh arctanh"}
    ),
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")},
}
"""Those of one number, with their names in a claim."""
RECIPROCALS = {"cot": "tan", "sec": "cos", "csc": "sin", "coth": "tanh", "sech": "cosh"}
EXTREMES = ("max", "min", "sup", "inf")
LIMITS = ("lim", "limsup", "liminf", "argmax", "argmin", "arg", "esssup")
BIG_OPERATORS = commands("sum prod int iint iiint oint bigcup bigcap bigoplus bigotimes bigvee bigwedge")
OPERATOR_NAMES = frozenset(
    (*EXTREMES, *LIMITS, *RECIPROCALS, *words("Pr det dim ker deg gcd Var Cov tr Tr"))
) | (FUNCTIONS.keys() - {"sqrt", "abs", "floor", "ceil"})
"""The commands that print their own name."""
BARE_WORDS = (
    OPERATOR_NAMES | FUNCTIONS.keys() | {*words("KL TV OPT Reg poly diam dist rank diag var cov err")}
) - {"tr", "Tr", "lg", "sec", "csc", "cot", "arg"}
"""Runs of letters that are one word even without their backslash."""
NOT_NEGATIVE = words("Var var KL kl TV dist diam rank dim Vol vol card")
FUNCTION_LETTERS = frozenset("fghFGH") | commands("phi varphi psi Phi Psi ell Gamma zeta")
INDEX_LETTERS = frozenset("ijklmnrstKMNT") | commands("ell tau")
MATRIX_LETTERS = frozenset("ABFHIJMPQSUVWXYZ") | commands("Sigma Lambda Phi Pi Gamma")
