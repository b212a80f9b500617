"""Load a copy of the FERET database."""

import numpy as np
from sklearn.utils import Bunch

from skfacesel.datasets._feret_names import NAME_EXAMPLES, index_by_stem, parse_name
from skfacesel.datasets._folder import Pattern, as_report, choose_files, require_pictures
from skfacesel.datasets._pictures import Reader, has_picture_ending
from skfacesel.image._decode import PathLike


def load_feret(
    folder: PathLike,
    *,
    pattern: Pattern = None,
    max_side: int | None = None,
    decode: bool = True,
    max_bytes: float | None = 4e9,
    n_jobs: int | None = None,
) -> Bunch:
    """Load your own copy of grey or colour FERET, with what the file names say.

    Names are like ``00001fa010_930831.tif`` or ``00001_930831_fa_a.ppm``, with or without
    ``.bz2``. The images are licensed by NIST, and nothing is downloaded.

    Parameters
    ----------
    folder : str or path-like
        Searched to any depth.
    pattern : str or compiled regular expression, default=None
        As in :func:`load_faces`. Needed where the folder holds a picture in several sizes.
    max_side : int, default=None
        Shrink larger pictures until their longer side has this many pixels.
    decode : bool, default=True
        With False, ``images`` holds paths, which the image transformers read as needed.
    max_bytes : float or None, default=4e9
        Refuse, before decoding anything, pictures that would need more memory.
    n_jobs : int, default=None
        Number of threads that decode.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        images, filenames, skipped
            As from :func:`load_faces`.
        target : ndarray of str
            The person's five digits.
        pose : ndarray of str
            The two-letter code, such as ``"fa"``.
        date : ndarray of datetime64[D]
            When the picture was taken.

    See Also
    --------
    skfacesel.model_selection.FeretProtocol : The standard splits.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from PIL import Image
    >>> from skfacesel.datasets import load_feret
    >>> with TemporaryDirectory() as folder:
    ...     Image.new("L", (256, 384)).save(f"{folder}/00001fa010_930831.tif")
    ...     faces = load_feret(folder)
    >>> print(faces.target, faces.pose, faces.date)
    ['00001'] ['fa'] ['1993-08-31']
    """
    reader = Reader(max_side, decode, max_bytes, n_jobs)
    root, paths, skipped = choose_files(folder, pattern)
    names = {}
    for path in paths:
        if has_picture_ending(path.name.lower().removesuffix(".bz2")) and (
            name := parse_name(path)
        ):
            names[path] = name
        else:
            skipped[path] = f"not named like {NAME_EXAMPLES}"
    index_by_stem(list(names.values()))
    pictures, others = reader.survey(list(names))
    require_pictures(pictures, root, skipped | others)
    found = [names[picture.path] for picture in pictures]
    return Bunch(
        images=reader.read(pictures),
        target=np.array([name.person for name in found]),
        pose=np.array([name.pose for name in found]),
        date=np.array([name.date for name in found]),
        filenames=np.array([str(picture.path) for picture in pictures]),
        skipped=as_report(skipped | others),
    )
