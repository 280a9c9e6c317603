import io
import re
import xml.etree.ElementTree as ET

import matplotlib
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from PIL import Image
from statsmodels.duration.hazard_regression import PHReg

from prognos_core import FigureStyle, PrognosError, load_cohort, ntp, pool, rank, save_figure, survival, write_result
from prognos_core.cli import main
from prognos_core.data.outcome import Survival
from prognos_core.figures.saving.files import figure_bytes, figure_sheet, figure_slides
from prognos_core.figures.saving.restyling import figure_key, styled
from prognos_core.figures.survival.diagnostics import residuals_figure
from prognos_core.figures.survival.forest import forest_figure
from prognos_core.figures.survival.kaplan_meier import kaplan_meier_figure
from prognos_core.stats.survival.curves import curves_by_group
from tests.across.several import GENE, A, B
from tests.figures.gallery import faults

TIMES, ENTRIES = np.array([2.0, 3, 5, 5, 8, 13]), np.array([0.0, 0, 0, 4, 4, 6])
OUTCOME = Survival(TIMES, np.array([1, 0, 1, 0, 1, 0], bool), entry=ENTRIES)


def curves(name="All"):
    return kaplan_meier_figure(curves_by_group(OUTCOME, [name] * 6), OUTCOME)


def texts(figure, **style):
    svg = ET.fromstring(figure_bytes(figure, "svg", FigureStyle(**style)))
    return [text.text for text in svg.iter("{http://www.w3.org/2000/svg}text")]


def test_the_check_finds_text_that_is_cut_off_or_covered():
    sheet = figure_sheet(curves())
    labels = sheet.plots[0][0].labels
    labels += [labels[0], labels[1].within(-500, -400)]
    assert len(faults(sheet)) == sheet.clashes == 2


def test_an_svg_clips_its_curves_to_boxes_that_browsers_accept():
    boxes = ET.fromstring(figure_bytes(curves(), "svg")).findall(".//{*}clipPath/{*}rect")
    assert min(float(box.get(side)) for box in boxes for side in ("width", "height")) > 0


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["pdf", "svg", "png"])
def test_a_file_owes_nothing_to_the_users_settings_or_the_time(file_format, monkeypatch):
    style = FigureStyle("slide")
    first = figure_bytes(curves(), file_format, style)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    own = {"savefig.facecolor": "black", "text.usetex": True, "savefig.bbox": "tight", "font.family": ["serif"]}
    with matplotlib.rc_context(own):
        assert figure_bytes(curves(), file_format, style) == first
        assert matplotlib.rcParams["text.usetex"]
    if file_format == "png":
        image = Image.open(io.BytesIO(first))
        assert (image.size, image.getpixel((0, 0))) == ((1920, 1080), (255, 255, 255, 255))
    else:
        assert (b"/FontFile2" if file_format == "pdf" else b"@font-face") in first


@pytest.mark.parametrize("name", ["$5 <b>\\alpha$ &lt;", "Опухоль ERα", "%{x} <br>"])
def test_users_text_stays_text(name):
    assert [text.strip() for text in texts(curves(name), title=name, x_title=name)].count(name) == 4


@pytest.mark.slow
def test_other_scripts_owe_nothing_to_the_machines_fonts():
    assert "阴性음성です" in texts(curves(), title="阴性음성です")
    assert b"/Type3" in figure_bytes(curves("阴性"), "pdf")
    with pytest.raises(PrognosError, match="lack the letters 'กข'"):
        figure_bytes(curves(), "png", FigureStyle(title="กข"))


@pytest.mark.parametrize("name", ["Seventeen letters", "雌激素受体阴性"])
def test_long_names_leave_the_curves_their_width(name):
    plot = figure_sheet(curves(name), FigureStyle("single")).plots[0][0]
    assert plot.axes["x"].length > 0.78 * plot.width


@pytest.mark.parametrize("headed", [False, True])
def test_many_rows_go_on_several_slides_in_large_type(headed):
    rows = pd.DataFrame({"label": [f"Gene {at // 2}" for at in range(36)], "model": ["crude", "adjusted"] * 18})
    rows = rows.assign(heading=[f"Part {at // 6}" if headed else "" for at in range(36)], note="", patients=9, events=5)
    rows = rows.assign(hazard_ratio=2 + np.arange(36) / 100, low=1.0, high=4.0, p=0.8)
    slides = figure_slides(forest_figure(rows))
    assert min(slide.type_size for slide in slides) >= 14
    assert not any(slide.clashes for slide in slides)
    written = [[label.words.text for label in slide.plots[0][0].labels] for slide in slides]
    assert sum(each.count("0.80") for each in written) == 36
    for row in rows.itertuples():
        (own,) = (each for each in written if f"{row.hazard_ratio:.2f} (1.00 to 4.00)" in each)
        assert row.label in own
        assert not headed or row.heading in own


def test_on_a_slide_letters_stand_for_long_names():
    names = [f"Oestrogen receptor {er}, {nodes} involved lymph nodes" for er in "+-" for nodes in ("no", "some")]
    outcome = Survival(np.arange(1.0, 41), np.arange(40) < 12)
    by_name = curves_by_group(outcome, pd.Categorical(names * 10, names))
    test = "\n".join(f"{name} vs {names[0]}: HR {at}" for at, name in enumerate(names[1:], 2))
    figure = kaplan_meier_figure({f"Profile {name}": curve for name, curve in by_name.items()}, outcome, test)
    (slide,) = figure_slides(figure)
    written = [label.words.text for label in slide.plots[0][0].labels]
    assert (slide.type_size >= 14, slide.clashes) == (True, 0)
    assert {"B vs A: HR 2 C vs A: HR 3 D vs A: HR 4", "■ D"} <= set(written)
    assert any(text.startswith(f"D Profile {names[3]}") for text in written)
    assert "■ D" not in texts(figure)


@pytest.mark.slow
def test_on_a_slide_a_power_graphs_names_are_large():
    figure = rank(load_cohort(example="breast_unc_gse1992")).figures["power_graph"]
    (slide,) = figure_slides(figure)
    sizes = {label.words.text: label.words.size * slide.points_per_pixel for label in slide.plots[0][0].labels}
    (signature,) = figure.select_traces({"name": "Signature"})
    assert min(sizes[name] for name in (*signature.text, "Signature")) >= 14
    assert np.median(list(sizes.values())) >= 14
    assert not faults(slide)
    # What the Save menu quotes is what the file holds.
    written = [float(size) for size in re.findall(r"font(?:-size)?:[^\"]*?([\d.]+)px", slide.file("svg").decode())]
    assert slide.type_range() == pytest.approx((min(written), max(written)), abs=0.01)


def test_a_styled_figure_saves_as_the_figure_does_in_that_style():
    style = FigureStyle(title="$1 <b>", y_title="Alive", y_range=(0.2, 1), time_ticks=4, colours=["#123456"])
    figure = curves()
    assert figure_bytes(styled(figure, style), "svg") == figure_bytes(figure, "svg", style)
    assert figure_key(figure) == figure_key(go.Figure(curves())) != figure_key(curves("Others"))


def test_residuals_have_round_times_where_those_times_are():
    times = np.geomspace(0.7118, 93.41, 40)
    axis = residuals_figure(pd.DataFrame({"age": np.cos(times)}), times, np.log(times), OUTCOME).layout.xaxis
    assert axis.ticktext == ("1", "2", "5", "10", "30", "50")
    assert axis.tickvals == pytest.approx(np.log([1, 2, 5, 10, 30, 50]), abs=0.01)


def test_numbers_at_risk_follow_the_ticks():
    ticks = [1, 4, 4.5, 5, 7, 12]
    expected = [str(((tick > ENTRIES) & (tick <= TIMES)).sum()) for tick in ticks]
    assert ",".join(expected) in ",".join(texts(curves(), time_range=(0, 12), time_ticks=ticks, size="double"))
    with pytest.raises(PrognosError, match="2 to 25 ticks"):
        texts(curves(), time_ticks=0.001)


@pytest.mark.slow
def test_panels_colours_and_greys(tmp_path):
    assert {"A", "B", "Second"} <= set(texts([curves(), (curves(), FigureStyle(title="Second"))]))
    save_figure(curves(), tmp_path / "own.svg", colours={"All": "#123456"})
    assert "#123456" in (svg := (tmp_path / "own.svg").read_text("utf-8"))
    assert "#0072b2" not in svg
    grey = figure_bytes(curves(), "svg", FigureStyle(greyscale=True)).decode()
    assert all(colour[:2] * 3 == colour for colour in re.findall(r": #(\w{6})", grey))


def test_what_would_be_lost_is_not_lost_in_silence():
    with pytest.raises(PrognosError, match="pie"):
        figure_sheet(go.Figure(go.Pie(values=[1])))
    with pytest.warns(UserWarning, match="line.shape=spline, scatter.stackgroup"):
        figure_sheet(go.Figure(go.Scatter(y=[1, 2], stackgroup="a", line_shape="spline")))


@pytest.mark.slow
def test_curves_carry_a_hazard_ratio_only_where_it_is_valid():
    def corner(result):
        return result.figures["survival"].layout.annotations[1].text

    result = survival(A, by=GENE)
    row = result.tables["hazard_ratios"].iloc[1]
    assert f"HR {row['hazard_ratio']:.2f} (95% CI {row['low']:.2f} to {row['high']:.2f})" in corner(result)
    assert corner(survival(A, by="site")).count("HR") == 2
    for settings in ({"by": GENE, "split": "best"}, {"by": GENE, "cut": 8}, {"by": "model:clinical", "jobs": 1}):
        assert "HR" not in corner(survival(A, **settings))


@pytest.mark.slow
def test_pooled_and_subtype_curves_carry_the_ratio_between_them():
    ratio = re.findall(r"HR .*?\)", survival(A, by=GENE).figures["survival"].layout.annotations[1].text)[0]
    assert ratio in pool([A, B], by=GENE, jobs=1).figures["curves_1"].layout.annotations[1].text
    cohort = load_cohort(example="breast_unc_gse1992")
    result = ntp(cohort, signature="sotiriou_grade", jobs=1)
    called = result.tables["predictions"].set_index("sample").loc[cohort.samples, "class"]
    second = (called == called.cat.categories[1]).to_numpy(float)
    expected = np.exp(PHReg(cohort.outcome.time, second, cohort.outcome.event, ties="efron").fit().params[0])
    assert f"HR {expected:.2f} (" in result.figures["survival"].layout.annotations[1].text


@pytest.mark.slow
def test_the_command_writes_the_file_that_python_does(tmp_path):
    words = ["survival", "--example", "breast_unc_gse1992", "--by", "er", "--out", str(tmp_path / "command")]
    assert main([*words, "--figure-ticks", "12"]) == main([*words, "--figures", "eps"]) == 2
    assert main([*words, "--figures", "pdf", "--figure-times", "0,60", "--figure-ticks", "12"]) == 0
    result = survival(load_cohort(example="breast_unc_gse1992"), by="er")
    write_result(result, tmp_path / "python", figures="pdf", style=FigureStyle(time_range=(0, 60), time_ticks=12))
    assert len({(tmp_path / name / "figures/survival.pdf").read_bytes() for name in ("command", "python")}) == 1
