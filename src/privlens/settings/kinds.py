"""Every dataset, detector, model and explainer, by the `kind` that the settings use.

Entries name their code instead of importing it, so reading the settings stays quick.
"""

from dataclasses import dataclass
from typing import NamedTuple

from privlens.core.errors import PrivlensError, suggestion
from privlens.core.plugins import is_import_path, module_file
from privlens.settings import datasets, models, vision
from privlens.settings.sections import PluginSection, Section


class Entry(NamedTuple):
    code: str
    settings: type[Section] = Section


@dataclass(frozen=True)
class Kinds:
    built_in: dict[str, Entry]
    plugin_settings: type[Section]

    def __getitem__(self, kind: str) -> Entry:
        """A built-in name, or the import path of a user's code."""
        if kind in self.built_in:
            return self.built_in[kind]
        if not is_import_path(kind):
            hint = "an import path is written module:Name" if "." in kind or ":" in kind else ""
            raise PrivlensError(f"unknown kind '{kind}'; {hint or suggestion(kind, self.built_in)}")
        if not module_file(module := kind.partition(":")[0]):
            raise PrivlensError(f"{kind}: there is no module '{module}' here, and none installed")
        return Entry(kind, self.plugin_settings)


DATASETS = Kinds(
    {
        "own": Entry("privlens.datasets.own", datasets.OwnDataset),
        "demo": Entry("privlens.datasets.demo", datasets.DemoDataset),
        "dipa2": Entry("privlens.datasets.dipa2", datasets.Dipa2Dataset),
        "picalert_tags": Entry("privlens.datasets.picalert_tags", datasets.PicAlertTags),
        "privacyalert": Entry("privlens.datasets.privacyalert", datasets.PrivacyAlert),
        "privacyalert_published": Entry("privlens.datasets.published", datasets.Published),
        "picalert_published": Entry("privlens.datasets.published", datasets.Published),
        "vispr_published": Entry("privlens.datasets.published", datasets.Published),
        "ipd_published": Entry("privlens.datasets.published", datasets.IpdPublished),
        "vispr": Entry("privlens.datasets.vispr", datasets.Vispr),
    },
    datasets.PluginDataset,
)

DETECTORS = Kinds(
    {
        "ultralytics": Entry(
            "privlens.vision.detectors.yolo:YoloDetector", vision.UltralyticsSettings
        ),
        "transformers": Entry("privlens.vision.detectors.hub:HubDetector", vision.HubSettings),
        "open_vocabulary": Entry(
            "privlens.vision.detectors.open_vocabulary:OpenVocabularyDetector",
            vision.OpenVocabularySettings,
        ),
    },
    vision.PluginDetector,
)

MODELS = Kinds(
    {
        "all_private": Entry("privlens.models.rules:AllPrivate", models.ModelSettings),
        "all_public": Entry("privlens.models.rules:AllPublic", models.ModelSettings),
        "strategy_1": Entry("privlens.models.rules:AnyPerson", models.StrategySettings),
        "strategy_2": Entry("privlens.models.rules:OneOrTwoPeople", models.StrategySettings),
        "strategy_3": Entry(
            "privlens.models.strategy_3:PeopleOrSensitive", models.Strategy3Settings
        ),
        "mlp": Entry("privlens.models.mlp:Mlp", models.MlpSettings),
        "ga_mlp": Entry("privlens.models.ga_mlp:GaMlp", models.GaMlpSettings),
        "gpa": Entry("privlens.models.graph:Gpa", models.GraphSettings),
        "gpa_corrected": Entry("privlens.models.graph:CorrectedGpa", models.GraphSettings),
        "gpa_repaired": Entry("privlens.models.graph:RepairedGpa", models.GraphSettings),
        "gip": Entry("privlens.models.graph:Gip", models.GraphSettings),
        "gip_repaired": Entry("privlens.models.graph:RepairedGip", models.GraphSettings),
        "logistic": Entry("privlens.models.linear:Logistic", models.LinearSettings),
        "probe": Entry("privlens.models.linear:Probe", models.ProbeSettings),
        "boosted_trees": Entry("privlens.models.trees:BoostedTrees", models.TreeSettings),
        "box_net": Entry("privlens.models.box_net:BoxNet", models.BoxNetSettings),
        "zero_shot": Entry("privlens.models.zero_shot:ZeroShot", models.ZeroShotSettings),
        "personal": Entry("privlens.models.personal:Personal", models.PersonalSettings),
        "trained": Entry("privlens.models.transfer:Transferred", models.TrainedSettings),
        "predictions": Entry("privlens.scoring.predictions", models.PredictionsSettings),
    },
    models.PluginModel,
)

# Those that `explain.explainers` may add. Integrated Gradients and Shapley values always run.
EXPLAINERS = Kinds(
    {
        "occlusion": Entry("privlens.explain.captum_methods:occlusion"),
        "deeplift": Entry("privlens.explain.captum_methods:deeplift"),
        "lime": Entry("privlens.explain.captum_methods:lime"),
        "kernel_shap": Entry("privlens.explain.captum_methods:kernel_shap"),
        "rise": Entry("privlens.explain.masking:rise"),
    },
    PluginSection,
)
