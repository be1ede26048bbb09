"""The LaTeX files of a report: tables, macros, the methods paragraph, and a document that shows them all."""

import textwrap

from fairspeed.model.results import Results
from fairspeed.report.latex import latex_tables
from fairspeed.report.macros import macros
from fairspeed.report.methods import methods
from fairspeed.report.tables import TABLES
from fairspeed.text.markup import latex

_PREAMBLE = r"""% Shows what a paper can take from this report. Compile it with pdflatex, in this folder.
\documentclass[twocolumn]{article}
\usepackage[textwidth=7.25in,columnsep=0.2in,vmargin=0.75in]{geometry}
\usepackage{booktabs,graphicx}
\input{macros}
\sloppy
\begin{document}
\section*{Methods}
\input{methods}"""
_HEADLINE = r"""
\section*{Results}
On the \fsGpu{} against the \fsCpu{}, the geometric mean of the fair speedups is \fsResident{} with copies
excluded and \fsPinned{} with copies included (Table~\ref{tab:fs-speedups})."""


def latex_files(results: Results, letter: str, figures: dict[str, str]) -> dict[str, str]:
    """By file name. `letter` tells several runs' macros and labels apart; `figures` has captions by path."""
    label = f"-{letter.lower()}" * bool(letter)
    files = {f"{name}.tex": latex_tables(tables(results), name + label) for name, tables in TABLES.items()}
    paragraph = textwrap.fill(latex(methods(results)), 100, break_long_words=False, break_on_hyphens=False)

    lines = [_PREAMBLE]
    if results.speedups and results.means(results.gpu_devices()[0]).cases:
        lines.append(_HEADLINE.replace("{}", letter + "{}").replace("fs-speedups", "fs-speedups" + label))
    lines += [rf"\input{{{name}}}" for name in TABLES]
    lines += [
        rf"\begin{{figure}}[tp]\centering\includegraphics{{{path}}}\caption{{{latex(caption)}}}\end{{figure}}"
        for path, caption in figures.items()
    ]
    example = "\n".join([*lines, r"\end{document}", ""])
    return files | {
        "macros.tex": macros(results, letter),
        "methods.tex": paragraph + "\n",
        "example.tex": example,
    }
