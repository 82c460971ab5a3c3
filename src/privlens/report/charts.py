"""The page's two further charts."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from privlens.report.claims import MOST_PEOPLE_SHOWN
from privlens.report.style import new_figure


def people_chart(by_people: pd.DataFrame, models: list[str], note: str) -> Figure:
    figure = new_figure(7.5, 3.6, note)
    axes = figure.subplots()
    if models:
        fitted = by_people[by_people.model.isin(models)]
        sns.lineplot(
            fitted,
            x="people",
            y="private",
            hue="model",
            style="model",
            markers=True,
            dashes=False,
            ax=axes,
        )
    truth = by_people[by_people.model == "true rate"]
    axes.plot(truth.people, truth.private, "k--o", lw=2, label="true rate")
    labels = [
        f"{people}{'+' * (people == MOST_PEOPLE_SHOWN)}\n({photos:,})"
        for people, photos in zip(truth.people, truth.photos, strict=True)
    ]
    axes.set_xticks(truth.people, labels)
    axes.set(
        xlabel="People detected (photos)", ylabel="Mean private probability", ylim=(-0.03, 1.03)
    )
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure


def curves_chart(curves: pd.DataFrame, note: str) -> Figure:
    figure = new_figure(7.5, 3, note)
    titles = {"deletion": "Deletion (lower is better)", "insertion": "Insertion (higher is better)"}
    for axes, (curve, title) in zip(
        figure.subplots(1, 2, sharey=True), titles.items(), strict=True
    ):
        own = curves[curves.curve == curve]
        sns.lineplot(
            own,
            x="moved",
            y="private",
            hue="explainer",
            style="explainer",
            legend=curve == "insertion",
            ax=axes,
        )
        axes.set(
            title=title, xlabel="Share of the photo's categories", ylabel="Mean private probability"
        )
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return figure
