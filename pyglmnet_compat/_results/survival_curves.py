"""What `survfit` returns for several lambdas."""

from rcompat._survival import SurvivalCurves


class CurvesByLambda(list[SurvivalCurves]):
    """A list that prints as R's does."""

    def __repr__(self) -> str:
        return "\n".join(f"[[{number}]]\n{curves!r}\n" for number, curves in enumerate(self, 1))
