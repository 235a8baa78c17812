"""The laws with infinitely many outcomes, as data: a density, and generating functions.

The mean of X^j exp(s X + c X^2) ind(X >= t) is the j-th derivative in s of the formula for j = 0.
"""

from contextlib import suppress
from dataclasses import dataclass

from boundcheck.algebra import elementary
from boundcheck.algebra.arithmetic import Value
from boundcheck.algebra.context import Fact
from boundcheck.algebra.enclosures import NOT_ZERO, POSITIVE, ZERO
from boundcheck.algebra.eventually import Frozen
from boundcheck.algebra.interpreter import Interpreter
from boundcheck.algebra.reading import Reader
from boundcheck.algebra.records import Law, formula
from boundcheck.algebra.terms import Atom, Term, total, variable
from boundcheck.builtins.laws.finite import over
from boundcheck.builtins.laws.monomials import NoClosedForm, by_monomials, exponent_of, lower_step, majorant
from boundcheck.exact.outcomes import Rejected, Undecided, Undefined
from boundcheck.language.tree import (
    RELATIONS,
    Expr,
    Op,
    Var,
    conjuncts,
    drawn,
    fresh_name,
    minus,
    names_in,
    op,
    substitute,
    variables,
)

_FEW_OUTCOMES = 20
_READING = 2500


def _joint_majorant(body: Expr, draws: tuple[Expr, ...]) -> Expr | None:
    """A mean that must have a value before the draws are taken one at a time, if the body may change sign.

    An inner mean could cancel what diverges, as that over a sign Y does in E[Y exp(X^2)].
    """
    larger = majorant(body, frozenset(name for draw in draws for name in drawn(draw)[1]))
    return op("E", larger, *draws) if draws[1:] and larger != body else None


@dataclass(frozen=True, kw_only=True)
class _Named:
    name: str
    parameters: str
    conditions: str
    support: str = ""
    """Of the outcome x."""
    value: str = "z"
    mean: str
    """The mean of g, as an integral or a series in z, where the outcome is `value`."""
    generating: str
    """E[exp(s X)], or E[exp(s X + c X^2)] if it mentions c."""
    room: tuple[str, ...] = ()
    """It converges where these are positive."""
    upper: str = ""
    """E[exp(s X) ind(X >= t)]. For a law on the integers, t is one."""
    power: str = ""
    """E[X^j ind(X >= t)], if the formulas above have no value at s = 0."""
    certain: str = ""
    """A condition under which the outcome is the least one."""
    summed: str = ""
    below: str = ""

    @property
    def whole(self) -> bool:
        return self.mean.startswith("sum")

    def record(self) -> Law:
        return Law(
            name=self.name,
            parameters=self.parameters,
            evaluate=self._evaluate,
            read=self._read,
            conditions=over(self.parameters, self.conditions),
            support=over(f"{self.parameters}, x", self.support),
            whole=self.whole,
            summed=self.summed,
            as_binder=self._as_binder,
            below=self.below,
        )

    def _values(self, draw: Expr) -> dict[str, Expr]:
        return dict(zip(self.parameters.split(", "), drawn(draw)[0].args, strict=True))

    def _as_binder(self, draw: Expr, body: Expr) -> Expr:
        model, z = formula(self.mean), Var(fresh_name("z", names_in(draw, body)))
        assert isinstance(model, Op)
        values = self._values(draw) | {"z": z}
        values["g"] = substitute(body, {drawn(draw)[1][0]: substitute(formula(self.value), values)})
        return op(model.name, substitute(model.args[0], values), z, *model.args[2:])

    def _evaluate(self, run: Interpreter, body: Expr, draws: tuple[Expr, ...]) -> Value:
        values, whole = self._values(draws[0]), op("E", body, *draws)
        if not run.value(substitute(formula(self.conditions), values)):
            raise Undefined(f"{self.name}({self.parameters}) needs {self.conditions}")
        inner = op("E", body, *draws[1:]) if draws[1:] else body
        binder = self._as_binder(draws[0], inner)
        assert isinstance(binder, Op)
        if self.certain and run.value(substitute(formula(self.certain), values)):
            return run.value(substitute(inner, {drawn(draws[0])[1][0]: binder.args[2]}))
        run.afford(_READING)
        with suppress(Rejected, Undefined, Undecided):
            frozen = Frozen(run, whole)
            tree = frozen(whole)
            assert isinstance(tree, Op)
            return frozen.value(self._read(frozen.reader, tree.args[0], list(tree.args[1:])))
        if (larger := _joint_majorant(body, draws)) is not None:
            try:
                run.value(larger)
            except Undefined:
                run.value(op("E", op("abs", body), *draws))
        return run.value(binder)

    def _read(self, read: Reader, body: Expr, draws: list[Expr]) -> Term:
        values = {name: read.term(arg) for name, arg in self._values(draws[0]).items()}

        def facts(text: str, **more: Term) -> list[Fact]:
            links = (link for link in (conjuncts(formula(text)) if text else ()) if isinstance(link, Op))
            return [
                Fact(read.formula(minus(*link.args), values | more), RELATIONS[link.name]) for link in links
            ]

        for fact in facts(self.conditions):
            read.need(fact.term, fact.signs)
        if (larger := _joint_majorant(body, tuple(draws))) is not None:
            read.term(larger)
        return by_monomials(
            read,
            body,
            draws,
            lambda random, powers: self._moment(read, values, random[0], powers),
            lambda x: facts(self.support, x=x),
            whole=self.whole,
        )

    def _moment(self, read: Reader, values: dict[str, Term], name: str, powers: dict[Atom, int]) -> Term:
        x, exponent, step = variable(name), Term.of(0), None
        for atom, power in powers.items():
            if atom.kind == "step":
                step = atom if step is None or lower_step(read, step, atom) == step else step
            elif atom.kind != "var":
                exponent += exponent_of(atom, {name})[1] * power
        parts = exponent.linear(x.atoms[0]) if name in exponent.variables else (Term.of(0), exponent)
        if parts is None or (parts[0] and (step or "c" not in variables(formula(self.generating)))):
            raise NoClosedForm
        degree, values = powers.get(x.atoms[0], 0), values | {"c": parts[0], "s": parts[1]}
        if step is None:
            values["t"] = values[self.parameters.split(", ")[0]]  # only `power` reads it: the lower end
        elif self.whole:
            values["t"] = read.floor(step.args[1]) + 1 if step.label == ">" else -read.floor(-step.args[1])
        else:
            values["t"] = step.args[1]
        if self.power and read.decide(values["s"], ZERO):
            return read.formula(formula(self.power), values | {"j": Term.of(degree)})
        if step is None or self.upper:
            return self._derivative(read, self.upper if step else self.generating, values, degree)
        least = values["t"].rational
        if not self.whole or least is None or least > _FEW_OUTCOMES:
            raise NoClosedForm
        series = formula(self.mean)
        assert isinstance(series, Op)
        missed = (
            read.formula(
                series.args[0], values | {"z": Term.of(k), "g": read.exp(values["s"] * k) * k**degree}
            )
            for k in range(int(least.p))
        )
        return self._derivative(read, self.generating, values, degree) - total(missed)

    def _derivative(self, read: Reader, text: str, values: dict[str, Term], degree: int) -> Term:
        for room in self.room:
            read.need(read.formula(formula(room), values), POSITIVE)
        if not degree:
            return read.formula(formula(text), values)
        name = fresh_name("_s", {name for atom in read.context.defined for name in atom.variables})
        free = values | {"s": variable(name)}
        facts = [Fact(read.formula(formula(room), free), POSITIVE) for room in self.room]
        facts += [Fact(variable(name), NOT_ZERO)] * bool(self.power)
        term = read.within(read.context.with_facts(facts)).formula(formula(text), free)
        for _ in range(degree):
            term = elementary.derivative(term, name)
        return elementary.rewrite(term, {variable(name).atoms[0]: values["s"]}, read.context.signs)


_CLIPPED = "min(b, max(a, t))"
_LAWS = (
    _Named(
        name="Poisson",
        parameters="mean",
        conditions="mean > 0",
        support="x >= 0",
        mean="sum(g*exp(-mean)*mean^z/z!, z, 0, inf)",
        generating="exp(mean*(exp(s) - 1))",
        summed="E[z; z ~ Poisson(count*mean)]",
    ),
    _Named(
        name="Geometric",
        parameters="p",
        conditions="0 < p <= 1",
        support="x >= 1",
        mean="sum(g*p*(1 - p)^(z - 1), z, 1, inf)",
        generating="p*exp(s)/(1 - (1 - p)*exp(s))",
        room=("1 - (1 - p)*exp(s)",),
        upper="p*exp(s*max(t, 1))*(1 - p)^(max(t, 1) - 1)/(1 - (1 - p)*exp(s))",
        certain="p == 1",
    ),
    _Named(
        name="Uniform",
        parameters="a, b",
        conditions="a < b",
        support="a < x < b",
        value="a + (b - a)*z",
        mean="integral(g, z, 0, 1)",
        generating="(exp(s*b) - exp(s*a))/(s*(b - a))",
        upper=f"(exp(s*b) - exp(s*{_CLIPPED}))/(s*(b - a))",
        power=f"(b^(j + 1) - {_CLIPPED}^(j + 1))/((j + 1)*(b - a))",
        below="z",
    ),
    _Named(
        name="Exponential",
        parameters="rate",
        conditions="rate > 0",
        support="x > 0",
        value="z/rate",
        mean="integral(g*exp(-z), z, 0, inf)",
        generating="rate/(rate - s)",
        room=("rate - s",),
        upper="rate*exp((s - rate)*max(t, 0))/(rate - s)",
        summed="E[z/(2*rate) + 0*log(rate); z ~ ChiSquared(2*count)]",
        below="1 - exp(-z)",
    ),
    _Named(
        name="Laplace",
        parameters="mean, scale",
        conditions="scale > 0",
        value="mean + scale*z",
        mean="integral(g*exp(-abs(z))/2, z, -inf, inf)",
        generating="exp(s*mean)/(1 - scale^2*s^2)",
        room=("1 - scale*s", "1 + scale*s"),
        upper="exp(s*mean)*(exp((s - 1/scale)*max(t - mean, 0))/(1 - scale*s)"
        " + (1 - exp((s + 1/scale)*min(t - mean, 0)))/(1 + scale*s))/2",
        below="(exp(min(z, 0)) + 1 - exp(-max(z, 0)))/2",
    ),
    _Named(
        name="Normal",
        parameters="mean, variance",
        conditions="variance > 0",
        value="mean + sqrt(variance)*z",
        mean="integral(g*exp(-z^2/2)/sqrt(2*pi), z, -inf, inf)",
        generating="exp((c*mean^2 + s*mean + variance*s^2/2)/(1 - 2*c*variance))/sqrt(1 - 2*c*variance)",
        room=("1 - 2*c*variance",),
        upper="exp(s*mean + variance*s^2/2)*erfc((t - mean - variance*s)/sqrt(2*variance))/2",
        summed="E[z; z ~ Normal(count*mean, count*variance)]",
        below="normal_cdf(z)",
    ),
    _Named(
        name="ChiSquared",
        parameters="k",
        conditions="k > 0",
        support="x > 0",
        value="k*z",
        mean="integral(g*exp((k/2 - 1)*log(z) - k*z/2 + k/2*log(k/2) - log_gamma(k/2)), z, 0, inf)",
        generating="(1 - 2*s)^(-k/2)",
        room=("1 - 2*s",),
        summed="E[z; z ~ ChiSquared(count*k)]",
    ),
)
RECORDS = tuple(law.record() for law in _LAWS)
