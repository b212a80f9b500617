"""Read folders of face photographs, or draw synthetic faces."""

from skfacesel.datasets._feret import load_feret
from skfacesel.datasets._folder import load_faces
from skfacesel.datasets._synthetic import make_faces
from skfacesel.image._decode import load_image

__all__ = ["load_faces", "load_feret", "load_image", "make_faces"]
