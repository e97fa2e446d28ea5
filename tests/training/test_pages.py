from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from tcplab.analysis.models import Leaf, Split, TreeEnsemble
from tcplab.analysis.pages.figures import Picture, plain_log_ticks, save_figure, styled, subplots
from tcplab.analysis.pages.frame import render_page
from tcplab.analysis.pages.trees import draw_tree
from tcplab.core import InputError


def texts(figure):
    root = ElementTree.fromstring(Picture.of(figure, "").content)
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def test_a_page_escapes_text_in_its_title_body_and_pictures(tmp_path):
    template = tmp_path / "mine.html"
    template.write_text(
        '{% extends "page.html" %}{% block title %}{{ name }}{% endblock %}'
        "{% block body %}{{ name }} {{ 2e6 | rate }} {{ picture }}{% endblock %}"
    )
    page = render_page(template, name="<i>&", picture=Picture(b"", "png", '"><i>'))
    assert "<i>" not in page and page.count("&lt;i&gt;&amp;") == 3 and "2 Mbit/s" in page


def test_the_style_shows_text_as_typed_and_stays_out_of_the_callers_plots():
    before = dict(matplotlib.rcParams)
    with styled():
        figure, axes = subplots()
        axes.set(title="$5 or $\\6", xscale="log", xlim=(0.1, 100))
        plain_log_ticks(axes.xaxis)
    assert {"$5 or $\\6", "0.1", "100"} <= set(texts(figure))
    assert dict(matplotlib.rcParams) == before


def test_the_name_of_a_file_chooses_its_format(tmp_path):
    figure, _ = subplots(size=(1, 1))
    save_figure(figure, tmp_path / "plot.PNG")
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="must end in"):
        save_figure(figure, tmp_path / "plot.doc")


def test_a_drawn_tree_sums_what_it_cuts_off():
    deep = Split(1, np.inf, Leaf([1, 4]), Split(1, 1.3, Leaf([0, 2]), Leaf([1, 0])))
    model = TreeEnsemble.from_tree(
        Split(0, 1, Leaf([9, 0]), deep), ["queue", "rtt"], ["ub", "cw"], categories={"queue": ["fifo", "red"]}
    )
    assert {"is red?", "is measured?", "ub: 9 of 9", "cw: 2 of 3 …"} <= set(texts(draw_tree(model, 2)))
