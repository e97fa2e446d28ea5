"""Trained models as versioned plain arrays, which load and predict without scikit-learn."""

from .base import Model, feature_matrix
from .storage import load_model, save_model
from .trees import Leaf, Node, Split, TreeEnsemble

__all__ = ["Leaf", "Model", "Node", "Split", "TreeEnsemble", "feature_matrix", "load_model", "save_model"]
