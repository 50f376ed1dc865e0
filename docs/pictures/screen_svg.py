"""Turns a screen that tmux captured, with its colour codes, into SVG.

Lines and blocks are drawn as shapes, as terminals do, so that they join up whatever font the reader has."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from xml.sax.saxutils import escape

WIDTH, HEIGHT, BASELINE, MARGIN = 9, 18, 14, 12
FONT = "font-size:15px;font-family:'DejaVu Sans Mono',Menlo,Consolas,monospace"
BASIC_COLOURS = "1c1c1c cc4444 4e9a06 c4a000 3b78d8 a050b0 06989a d3d7cf".split()
ATTRIBUTES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse"}
ATTRIBUTE_ENDS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}, 27: {"reverse"}}

# The arms of each line character, as up, right, down and left: 1 is light, 2 heavy and 3 double.
PATTERNS = "1010 0101 0110 0011 1100 1001 1110 1011 0111 1101 1111".split()
ARMS = {
    character: pattern.replace("1", weight)
    for weight, characters in {"1": "│─┌┐└┘├┤┬┴┼", "2": "┃━┏┓┗┛┣┫┳┻╋", "3": "║═╔╗╚╝╠╣╦╩╬"}.items()
    for character, pattern in zip(characters, PATTERNS)
} | {"┯": "0212"}
ROUND_CORNERS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
STROKES = {"1": 1.2, "2": 2.6, "3": 4.2}
BLOCKS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Paper:
    ink: str
    background: str


DARK = Paper("#d4d4d4", "#1a1b20")
LIGHT = Paper("#202020", "#ffffff")


@dataclass(frozen=True)
class Pen:
    foreground: int | None = None
    background: int | None = None
    attributes: frozenset[str] = frozenset()

    def colours(self, paper: Paper) -> tuple[str, str]:
        ink = paper.ink if self.foreground is None else palette(self.foreground)
        background = paper.background if self.background is None else palette(self.background)
        if "reverse" in self.attributes:
            ink, background = background, ink
        return mix(ink, background, 0.55) if "dim" in self.attributes else ink, background


@dataclass
class Cell:
    x: int
    y: int
    text: str
    width: int
    pen: Pen


def palette(index: int) -> str:
    if index < 16:
        return f"#{BASIC_COLOURS[index % 8]}"
    if index >= 232:
        return "#" + f"{8 + 10 * (index - 232):02x}" * 3
    steps = [(index - 16) // divisor % 6 for divisor in (36, 6, 1)]
    return "#" + "".join(f"{step and 55 + 40 * step:02x}" for step in steps)


def mix(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]))
    return "#" + bytes(round(own * share + others * (1 - share)) for own, others in pairs).hex()


def changed_pen(pen: Pen, parameters: str) -> Pen:
    codes = iter(int(code or 0) for code in parameters.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code in ATTRIBUTES:
            pen = replace(pen, attributes=pen.attributes | {ATTRIBUTES[code]})
        elif code in ATTRIBUTE_ENDS:
            pen = replace(pen, attributes=pen.attributes - ATTRIBUTE_ENDS[code])
        else:
            colour = None if code % 10 == 9 else code % 10
            if colour == 8:
                _, colour = next(codes), next(codes)
            pen = replace(pen, foreground=colour) if code // 10 in (3, 9) else replace(pen, background=colour)
    return pen


def read_cells(capture: str) -> list[Cell]:
    cells: list[Cell] = []
    pen = Pen()
    for y, line in enumerate(capture.splitlines()):
        x = 0
        for parameters, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                pen = changed_pen(pen, parameters)
            elif unicodedata.combining(character):
                cells[-1].text += character
            else:
                cells.append(Cell(x, y, character, 2 if unicodedata.east_asian_width(character) in "WF" else 1, pen))
                x += cells[-1].width
    return cells


def rectangle(cell: Cell, columns: int, eighths: int = 8) -> str:
    return f"M{cell.x * WIDTH} {(cell.y + 1) * HEIGHT}h{columns * WIDTH}v{-HEIGHT * eighths / 8:g}h{-columns * WIDTH}z"


def backgrounds(cells: list[Cell], paper: Paper) -> Iterator[str]:
    for (_, colour), group in groupby(cells, lambda cell: (cell.y, cell.pen.colours(paper)[1])):
        run = list(group)
        if colour != paper.background:
            yield f'<path fill="{colour}" d="{rectangle(run[0], sum(cell.width for cell in run))}"/>'


def strokes(cell: Cell) -> Iterator[tuple[str, str]]:
    """Each arm's weight, and its path."""
    x, y = (cell.x + 0.5) * WIDTH, (cell.y + 0.5) * HEIGHT
    if cell.text in ROUND_CORNERS:
        across, down = ROUND_CORNERS[cell.text]
        radius = WIDTH / 2
        yield "1", f"M{x + across * radius:g} {y:g}Q{x:g} {y:g} {x:g} {y + down * radius:g}V{y + down * HEIGHT / 2:g}"
        return
    ends = [f"{x + dx * WIDTH / 2:g} {y + dy * HEIGHT / 2:g}" for dx, dy in ((0, -1), (1, 0), (0, 1), (-1, 0))]
    for weight in STROKES:
        own = [end for end, arm in zip(ends, ARMS[cell.text]) if arm == weight]
        for first in range(0, len(own), 2):
            yield weight, f"M{own[first]} {x:g} {y:g} {' '.join(own[first + 1 : first + 2])}".rstrip()


def shapes(cells: list[Cell], paper: Paper) -> Iterator[str]:
    paths: defaultdict[str, list[str]] = defaultdict(list)
    for cell in cells:
        ink, background = cell.pen.colours(paper)
        if cell.text in BLOCKS:
            paths[f'fill="{ink}"'].append(rectangle(cell, 1, BLOCKS.index(cell.text) + 1))
        elif is_shape(cell):
            for weight, path in strokes(cell):
                paths[f'fill="none" stroke="{ink}" stroke-width="{STROKES[weight]}"'].append(path)
                if weight == "3":
                    paths[f'fill="none" stroke="{background}" stroke-width="1.6"'].append(path)
    return (f'<path {style} d="{"".join(parts)}"/>' for style, parts in paths.items())


def is_shape(cell: Cell) -> bool:
    return cell.text in ARMS or cell.text in ROUND_CORNERS or cell.text in BLOCKS


def words(cells: list[Cell], paper: Paper) -> Iterator[str]:
    """Each word is placed by itself, and so is each character that the font may give another width."""

    def word_key(cell: Cell) -> tuple[bool, int, Pen, int]:
        return cell.text != " " and not is_shape(cell), cell.y, cell.pen, -1 if cell.text.isascii() else cell.x

    for (is_text, y, pen, _), group in groupby(cells, word_key):
        run = list(group)
        if is_text:
            classes = " ".join(sorted(pen.attributes - {"dim", "reverse"}))
            yield (
                f'<text x="{run[0].x * WIDTH}" y="{y * HEIGHT + BASELINE}" fill="{pen.colours(paper)[0]}"'
                + (f' class="{classes}"' if classes else "")
                + (f' textLength="{len(run) * WIDTH}"' if len(run) > 1 else "")
                + f'>{escape("".join(cell.text for cell in run))}</text>'
            )


def render(capture: str, columns: int, lines: int, paper: Paper) -> str:
    cells = read_cells(capture)
    width, height = columns * WIDTH + 2 * MARGIN, lines * HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        f"<style>text{{{FONT}}}.bold{{font-weight:bold}}.italic{{font-style:italic}}"
        ".underline{text-decoration:underline}</style>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{paper.background}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})">',
        *backgrounds(cells, paper),
        *shapes(cells, paper),
        *words(cells, paper),
        "</g></svg>",
    ]
    return "\n".join(parts) + "\n"
