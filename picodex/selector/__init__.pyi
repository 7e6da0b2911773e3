from .annotator import Annotator as Annotator
from .storage import model_fingerprint as model_fingerprint
