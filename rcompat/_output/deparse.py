"""Where R breaks a long line of code."""

import re

# How tightly operators bind. deparse may break a line after those that it surrounds with spaces.
_PRECEDENCE = {"~": 1, "|": 2, "||": 2, "&": 3, "&&": 3, "+": 5, "-": 5, "*": 6, "/": 6, "%": 7}
_PRECEDENCE |= dict.fromkeys(("==", "!=", "<", ">", "<=", ">="), 4)
_TOKEN = re.compile(
    r'"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|, | (?:[-+*~]|[|&]{1,2}|[<>]=?|[=!]=|%[^%]*%) |\w+|.', re.DOTALL
)


def deparse_lines(code: str, width_cutoff: int = 60) -> list[str]:
    """Break one line of R code as `deparse` does: at the first comma or spaced operator past the cutoff."""
    lines = [""]
    depth = 0
    indents: list[tuple[int, int]] = []  # (depth, precedence) of each construct that has broken a line and is open
    for token in _TOKEN.findall(code):
        lines[-1] += token
        if token in ("(", "["):
            depth += 1
        elif token in (")", "]"):
            depth -= 1
            indents = [indent for indent in indents if indent[0] <= depth]
        elif token in (", ", "/") or (token[0] == " " and len(token) > 1):
            precedence = _PRECEDENCE.get("%" if "%" in token else token.strip(), 0)
            indents = [indent for indent in indents if indent < (depth, max(precedence, 1))]
            if token != "/" and len(lines[-1].encode()) > width_cutoff:
                if (depth, precedence) not in indents:
                    indents.append((depth, precedence))
                lines.append("  " * (len(indents) + min(len(indents), 4)))
    return lines
