"""How cost grows with the index."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter


def draw(counts, curves, steps, path):
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    times, rates, memory = figure.subplots(1, 3, width_ratios=(3, 2, 2))
    for label, seconds in curves.items():
        times.loglog(counts, seconds, marker="o", label=label)
    times.set(title="Median time", ylabel="Seconds")
    times.yaxis.set_major_formatter("{x:g}")
    times.legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)

    records = [step["records"] for step in steps]
    for axes, key, title, unit in (
        (rates, "rate", "Writing, without the model", "Records a second"),
        (memory, "main", "The writer's own memory", "MB"),
    ):
        values = [step[key] for step in steps]
        axes.plot(records, values, marker="o")
        axes.set(title=title, ylabel=unit, xlim=0, ylim=(0, 1.2 * max(values)))
    for axes in (times, rates, memory):
        axes.set_xlabel("Records in the index")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=90)
