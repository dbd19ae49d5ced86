"""The PDFs, rendered by PDFium and measured."""

import re
from contextlib import closing

import numpy as np
import pypdfium2
import pytest
from scipy import ndimage

import sloper
from sloper.drafting.cutouts import build_cut_pieces
from sloper.reports.pdf.canvas import PLACEHOLDER, drop_missing_glyphs
from sloper.reports.pdf.patterns import render_a0_pdf, render_a4_pdf, render_letter_pdf, render_projector_pdf
from sloper.reports.pdf.text_shaping import shape_text, split_runs

MM_PER_POINT = 25.4 / 72  # mm


@pytest.fixture(scope="module")
def pattern():
    body = sloper.estimate_body(sex="f", stature=168, hip=99)
    return sloper.draft("leggings", body, name="Ana (<b>) \\ Núñez", gusset=True)


def extract_texts(pdf):
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def render_ink_masks(pdf, px_per_mm, pages=slice(None)):
    """Return a mask of the black pixels on each page: cut lines, but not frames, grids or join marks."""
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        selected_pages = [document[index] for index in range(len(document))[pages]]
        return [
            page.render(scale=px_per_mm * MM_PER_POINT, grayscale=True).to_numpy().squeeze() < 138
            for page in selected_pages
        ]


def find_filled_outlines(ink, min_area):
    """Return the filled closed outlines larger than `min_area` pixels, smallest first."""
    labels, _ = ndimage.label(ndimage.binary_fill_holes(ink))
    masks = [labels[box] == label for label, box in enumerate(ndimage.find_objects(labels), 1)]
    return sorted((mask for mask in masks if mask.sum() > min_area), key=np.sum)


@pytest.mark.parametrize(
    ("render_pdf", "cover", "sheet"),
    [
        (render_a4_pdf, (210, 297), (210, 297)),
        (render_letter_pdf, (215.9, 279.4), (215.9, 279.4)),
        (render_a0_pdf, (210, 297), (841, 1189)),
    ],
)
def test_paper_and_test_squares_are_full_scale(pattern, render_pdf, cover, sheet):
    pdf = render_pdf(pattern)
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        sizes = np.sort([page.get_size() for page in document]) * MM_PER_POINT
    assert np.allclose(sizes, [cover, *[sheet] * (len(sizes) - 1)], atol=0.01)
    squares = [
        mask.shape for mask in find_filled_outlines(render_ink_masks(pdf, 6, slice(1))[0], 70_000) if mask.mean() > 0.99
    ]
    assert np.allclose(np.array(squares) / 6 - 0.25, [[50, 50], [50.8, 50.8]], atol=0.25)  # less the line's width
    assert b"/PrintScaling /None" in pdf
    assert pdf.startswith(b"%PDF-1.6")  # no earlier version has that entry
    assert pdf == render_pdf(pattern)


def test_projector_pieces_are_full_scale(pattern):
    _, sheet = render_ink_masks(render_projector_pdf(pattern), 1)
    shapes = sorted(mask.shape for mask in find_filled_outlines(sheet, 3000))
    assert np.allclose(
        shapes, sorted((piece.size.y + 1.75, piece.size.x + 1.75) for piece in build_cut_pieces(pattern)), atol=1.5
    )


@pytest.mark.parametrize("render_pdf", [render_a4_pdf, render_letter_pdf])
def test_joined_tiles_match_projector_outlines(pattern, render_pdf):
    px_per_mm = 2
    pdf = render_pdf(pattern)
    tile_width, tile_height = 190 * px_per_mm, 255 * px_per_mm
    labels = [re.search(r"Sheet ([A-Z])(\d+),", text).groups() for text in extract_texts(pdf)[1:]]
    positions = [(ord(row) - ord("A"), int(column) - 1) for row, column in labels]
    mosaic = np.zeros((np.max(positions, axis=0) + 1) * (tile_height, tile_width), bool)
    for (row, column), ink in zip(positions, render_ink_masks(pdf, px_per_mm, slice(1, None)), strict=True):
        top, left = (ink.shape[0] - tile_height) // 2, (ink.shape[1] - tile_width) // 2
        mosaic[row * tile_height :, column * tile_width :][:tile_height, :tile_width] = ink[
            top : top + tile_height, left : left + tile_width
        ]
    min_area = 3000 * px_per_mm**2
    joined_outlines = find_filled_outlines(ndimage.binary_dilation(mosaic), min_area)
    projector_outlines = find_filled_outlines(
        render_ink_masks(render_projector_pdf(pattern), px_per_mm, slice(1, 2))[0], min_area
    )
    assert len(joined_outlines) == len(pattern.pieces)
    for tiled_outline, reference in zip(joined_outlines, projector_outlines, strict=True):
        assert np.allclose(tiled_outline.shape, reference.shape, atol=1.5 * px_per_mm)
        rows, columns = np.minimum(tiled_outline.shape, reference.shape)
        differences = [
            mask[:rows, :columns] ^ reference[:rows, :columns] for mask in (tiled_outline, tiled_outline[::-1, ::-1])
        ]
        assert not all(ndimage.binary_erosion(mask, iterations=px_per_mm).any() for mask in differences)


def test_join_labels_are_symmetric_and_empty_tiles_omitted(pattern):
    cover, *tiles = extract_texts(render_a4_pdf(pattern))
    joins = {re.search(r"Sheet (\w+),", text)[1]: re.findall(r"join to ([A-Z]\d+)", text) for text in tiles}
    assert all(
        neighbours and all(label in joins[neighbour] for neighbour in neighbours) for label, neighbours in joins.items()
    )
    assert len(joins) < len({label[0] for label in joins}) * len({label[1:] for label in joins})
    assert f"{len(tiles)} sheets of A4" in " ".join(cover.split())
    assert all(label in cover for label in joins)


def test_summary_fits_on_one_page(pattern):
    cover, sheet = (" ".join(text.split()) for text in extract_texts(render_projector_pdf(pattern)))
    expected_texts = [
        "Measure before cutting",
        "Cut 2, mirrored",
        "Elastic",
        "estimated",
        "passes over the heel",
        pattern.name,
    ]
    assert [
        text
        for text in (*expected_texts, *pattern.sewing, f"{pattern.finished['hip'] / 10:.1f} cm")
        if text not in cover
    ] == []
    assert all(f"Leggings: {name}" in sheet for name in pattern.pieces)


def test_long_summary_is_paginated_without_loss(pattern):
    steps, notes = ([f"{word} {index}." for index in range(70)] for word in ("Step", "Note"))
    *summary, _ = extract_texts(render_projector_pdf(pattern.model_copy(update={"sewing": steps, "notes": notes})))
    assert len(summary) > 1
    assert all(text in "".join(summary) for text in (*steps, *notes))


def test_a0_splits_only_oversize_pieces(pattern):
    pages = extract_texts(render_a0_pdf(pattern))[1:]
    assert len(pages) == 1
    assert "join to" not in pages[0]
    tall_pattern = sloper.draft("leggings", sloper.estimate_body(sex="m", stature=215, hip=120), ease_along=0.05)
    assert "join to B1" in extract_texts(render_a0_pdf(tall_pattern))[1]


@pytest.mark.parametrize("name", ["Łucja", "Ζωή", "Жанна", "Nguyễn", "王芳", "さくら", "김민준", "प्रिया", "น้ำฝน"])
def test_non_latin_names_are_rendered(pattern, name):
    cover = extract_texts(render_projector_pdf(pattern.model_copy(update={"name": name})))[0]
    assert name in cover
    assert "left out" not in cover


def test_arabic_is_joined_and_hebrew_is_right_to_left():
    assert shape_text("سسس").width < 0.85 * 3 * shape_text("س").width  # only the last keeps its tail
    assert [run.text for run in split_runs("דנה 12 כהן")] == [" כהן", "12", "דנה "]
    assert [run.text for run in split_runs("Dana (דנה) 2")] == ["Dana (", "דנה", ") ", "2"]
    last_letter = shape_text("ה").path.split()
    assert shape_text("דנה").path.split()[: len(last_letter)] == last_letter


@pytest.mark.parametrize(
    ("text", "expected"),
    [("דנה 10%", ["10%", "דנה "]), ("דנה $5", ["$5", "דנה "]), ("𠮷 דנה 10%", ["𠮷", " ", "10%", "דנה "])],
    ids=["percent", "currency", "surrogate pair"],
)
def test_number_keeps_its_sign_beside_hebrew(text, expected):
    assert [run.text for run in split_runs(text)] == expected


def test_percentage_beside_hebrew_is_drawn_left_to_right():
    assert shape_text("דנה 10%").path.startswith(shape_text("10%").path)


@pytest.mark.parametrize(("name", "expected"), [("Ana 👩‍🔬", "Ana"), ("অমিত Roy", PLACEHOLDER), ("😀", PLACEHOLDER)])
def test_missing_glyphs_are_dropped_with_warning(pattern, name, expected):
    assert drop_missing_glyphs(name) == expected
    assert "name is left out" in extract_texts(render_projector_pdf(pattern.model_copy(update={"name": name})))[0]
