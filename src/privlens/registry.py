"""Every dataset, detector, model and explainer, by the name that the settings use.

Entries name their code instead of importing it, so reading the settings stays quick.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from privlens.settings import sections as s


@dataclass(frozen=True)
class Entry:
    code: str
    settings: type[s.Section] = s.Section

    def load(self) -> Any:
        return resolve_name(self.code)


DATASETS = {
    "own": Entry("privlens.datasets.own", s.OwnDataset),
    "demo": Entry("privlens.datasets.demo", s.DemoDataset),
    "dipa2": Entry("privlens.datasets.dipa2", s.Dipa2Dataset),
    "picalert_tags": Entry("privlens.datasets.picalert_tags", s.PicAlertTags),
    "privacyalert": Entry("privlens.datasets.privacyalert", s.PrivacyAlert),
    "privacyalert_published": Entry("privlens.datasets.privacyalert", s.PrivacyAlertPublished),
}

DETECTORS = {
    "ultralytics": Entry("privlens.detection.yolo:YoloDetector", s.UltralyticsSettings),
    "transformers": Entry("privlens.detection.hub:HubDetector", s.HubSettings),
}

MODELS = {
    "all_private": Entry("privlens.models.rules:AllPrivate", s.ModelSettings),
    "all_public": Entry("privlens.models.rules:AllPublic", s.ModelSettings),
    "strategy_1": Entry("privlens.models.rules:AnyPerson", s.ModelSettings),
    "strategy_2": Entry("privlens.models.rules:OneOrTwoPeople", s.ModelSettings),
    "strategy_3": Entry("privlens.models.strategy_3:PeopleOrSensitive", s.Strategy3Settings),
    "mlp": Entry("privlens.models.mlp:Mlp", s.NetworkSettings),
    "ga_mlp": Entry("privlens.models.ga_mlp:GaMlp", s.GaMlpSettings),
    "gpa": Entry("privlens.models.graph:Gpa", s.NetworkSettings),
    "gpa_corrected": Entry("privlens.models.graph:CorrectedGpa", s.NetworkSettings),
    "gpa_repaired": Entry("privlens.models.graph:RepairedGpa", s.NetworkSettings),
    "gip": Entry("privlens.models.graph:Gip", s.NetworkSettings),
    "gip_repaired": Entry("privlens.models.graph:RepairedGip", s.NetworkSettings),
    "logistic": Entry("privlens.models.linear:Logistic", s.LinearSettings),
    "probe": Entry("privlens.models.linear:Probe", s.ProbeSettings),
    "boosted_trees": Entry("privlens.models.trees:BoostedTrees", s.TreeSettings),
}

# Those that `explain.explainers` may add. Integrated Gradients and Shapley values always run.
EXPLAINERS = {
    "occlusion": Entry("privlens.explain.captum_methods:occlusion"),
    "deeplift": Entry("privlens.explain.captum_methods:deeplift"),
    "lime": Entry("privlens.explain.captum_methods:lime"),
    "kernel_shap": Entry("privlens.explain.captum_methods:kernel_shap"),
    "rise": Entry("privlens.explain.masking:rise"),
}
