"""Notes the words that pictures are given."""

from neuroreel_engine.drawing.canvas import Canvas


def written(monkeypatch):
    """Return a list that gains each text painted on a canvas from now on."""
    texts, paint_text = [], Canvas.text

    def noted_text(canvas, x, y, text, *style, **options):
        texts.append(text)
        paint_text(canvas, x, y, text, *style, **options)

    monkeypatch.setattr(Canvas, "text", noted_text)
    return texts
