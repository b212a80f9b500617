"""Synthetic faces for examples and tests."""

import numpy as np
from sklearn.utils import Bunch, check_random_state

from skfacesel._validation import check_number
from skfacesel.datasets._drawing import Person, Portrait, Shot

_TRAITS = {
    "width": (0.5, 0.58),
    "height": (0.7, 0.78),
    "jaw_taper": (0.0, 0.22),
    "skin_tone": (0.5, 0.76),
    "hair_tone": (0.08, 0.32),
    "hairline": (-0.6, -0.46),
    "hair_length": (-0.3, 0.6),
    "parting": (-0.25, 0.25),
    "eye_x": (0.205, 0.255),
    "eye_y": (-0.13, -0.07),
    "eye_width": (0.09, 0.115),
    "eye_slant": (-0.08, 0.15),
    "iris_tone": (0.1, 0.45),
    "brow_gap": (0.1, 0.15),
    "brow_arch": (0.5, 2.5),
    "brow_thickness": (0.015, 0.032),
    "nose_y": (0.15, 0.22),
    "nose_width": (0.075, 0.115),
    "mouth_y": (0.39, 0.45),
    "mouth_width": (0.15, 0.21),
    "lip_thickness": (0.025, 0.05),
}
# The middle of each circumstance, and how far it strays at variation=1.
_CIRCUMSTANCES = {
    "yaw": (0.0, 0.35),
    "roll": (0.0, 0.12),
    "zoom": (1.05, 0.08),
    "shift_x": (0.0, 0.07),
    "shift_y": (0.03, 0.07),
    "light_azimuth": (0.0, 0.9),
    "exposure": (1.0, 0.15),
    "background": (0.6, 0.25),
    "clothes": (0.45, 0.2),
    "hair_shift": (0.0, 0.04),
}
# Smile, mouth opening, eye opening and brow lift.
_EXPRESSIONS = {
    "neutral": (0.0, 0.0, 1.0, 0.0),
    "happy": (1.0, 0.035, 0.85, 0.01),
    "sad": (-0.8, 0.0, 0.75, -0.02),
    "surprised": (0.0, 0.07, 1.3, 0.05),
}
_NOISE = 0.015


def make_faces(
    n_people: int = 5,
    n_images: int = 20,
    *,
    size: int | tuple[int, int] = (96, 96),
    variation: float = 1.0,
    random_state: int | np.random.RandomState | None = 0,
) -> Bunch:
    """Draw synthetic faces that vary in identity, pose, light and expression.

    They serve examples and tests. Accuracy on them says nothing about photographs.

    Parameters
    ----------
    n_people : int, default=5
        Number of people.
    n_images : int, default=20
        Pictures of each person.
    size : int or (int, int), default=(96, 96)
        Height and width of the pictures, each from 8 to 2,048.
    variation : float, default=1.0
        From 0 to 2: how much pose, framing, light and background differ between pictures.
        At 1, heads turn by up to 20 degrees and the light moves by up to 52.
    random_state : int, RandomState instance or None, default=0
        Decides the people and their pictures.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        With one entry for each of the ``n = n_people * n_images`` pictures, person by person:

        images : ndarray of shape (n, height, width)
            Grey float32 pixels in [0, 1].
        target, filenames : ndarray of str
            Such as ``"person_01"`` and ``"person_01/001.png"``. No file is written.
        eyes : ndarray of shape (n, 4)
            x and y of the eye on the picture's left, then of the other, in pixels.
        expression : ndarray of str
            ``"neutral"``, ``"happy"``, ``"sad"`` or ``"surprised"``.
        pose, light : ndarray of float
            Degrees to the picture's right that the head is turned and that the light stands.
        glasses, moustache : ndarray of bool
            The same in all pictures of a person.

    Examples
    --------
    >>> from skfacesel.datasets import make_faces
    >>> faces = make_faces(n_people=2, n_images=3)
    >>> faces.images.shape
    (6, 96, 96)
    >>> faces.target[2:4].tolist()
    ['person_01', 'person_02']
    """
    check_number("n_people", n_people, integer=True, at_least=1)
    check_number("n_images", n_images, integer=True, at_least=1)
    check_number("variation", variation, at_least=0, at_most=2)
    shape = _check_size(size)
    random = check_random_state(random_state)
    images = np.empty((n_people * n_images, *shape), dtype=np.float32)
    records: list[dict[str, object]] = []
    for number, person in enumerate([_draw_person(random) for _ in range(n_people)], start=1):
        name = f"person_{number:0{max(2, len(str(n_people)))}}"
        for take in range(n_images):
            expression = list(_EXPRESSIONS)[random.randint(len(_EXPRESSIONS))]
            shot = _draw_shot(random, expression, float(variation))
            portrait = Portrait(person, shot, shape)
            noise = random.uniform(-_NOISE, _NOISE, shape)
            images[len(records)] = np.clip(portrait.draw() + noise, 0, 1)
            records.append(
                {
                    "target": name,
                    "filenames": f"{name}/{take + 1:03}.png",
                    "eyes": portrait.eyes(),
                    "expression": expression,
                    "pose": np.degrees(shot.yaw),
                    "light": np.degrees(shot.light_azimuth),
                    "glasses": person.glasses,
                    "moustache": person.moustache,
                }
            )
    columns = {key: np.array([record[key] for record in records]) for key in records[0]}
    return Bunch(images=images, **columns)


def _check_size(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    for side in sides:
        check_number(
            "size, or each of its two sides,", side, integer=True, at_least=8, at_most=2048
        )
    height, width = np.array(sides).tolist()
    return height, width


def _draw_person(random: np.random.RandomState) -> Person:
    traits = {trait: random.uniform(*limits) for trait, limits in _TRAITS.items()}
    return Person(**traits, glasses=random.rand() < 0.25, moustache=random.rand() < 0.2)


def _draw_shot(random: np.random.RandomState, expression: str, variation: float) -> Shot:
    circumstances = {
        name: middle + variation * random.uniform(-reach, reach)
        for name, (middle, reach) in _CIRCUMSTANCES.items()
    }
    smile, mouth, eyes, brows = _EXPRESSIONS[expression]
    strength = random.uniform(0.7, 1.2)
    return Shot(
        **circumstances,
        smile=strength * smile,
        mouth_opening=strength * mouth,
        eye_opening=eyes,
        brow_lift=strength * brows,
    )
