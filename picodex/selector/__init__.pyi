from .annotator import Annotator as Annotator
from .folders import model_fingerprint as model_fingerprint
