QUICK = {"kind": "hopfield.recall", "patterns": {"name": "letters"}, "outputs": ["recalls.csv"]}
ANIMATED = QUICK | {"outputs": ["recall.png", "recall.gif"]}
ENDLESS = {
    "kind": "mlp.train",
    "network": {"hidden": [256, 256]},
    "training": {"steps": 10_000_000, "early_stop": False},
    "outputs": [],
}
TABLE = b"x,y,label\n" + b"".join(b"%d.5,%d,%c\n" % (i, i % 7, b"ab"[i > 19]) for i in range(40))


def from_table(upload):
    return {"kind": "mlp.train", "dataset": {"upload": upload}, "outputs": []}
