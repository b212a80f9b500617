"""Draw one synthetic face from a person's traits and the circumstances of a shot.

Lengths are in half picture sides, from the middle of the head, with y downwards.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Field = NDArray[Any]


@dataclass(frozen=True)
class Person:
    """What all pictures of one person share: lengths, and tones from 0 (black) to 1."""

    width: float
    height: float
    jaw_taper: float
    skin_tone: float
    hair_tone: float
    hairline: float
    hair_length: float
    parting: float
    eye_x: float
    eye_y: float
    eye_width: float
    eye_slant: float
    iris_tone: float
    brow_gap: float
    brow_arch: float
    brow_thickness: float
    nose_y: float
    nose_width: float
    mouth_y: float
    mouth_width: float
    lip_thickness: float
    glasses: bool
    moustache: bool


@dataclass(frozen=True)
class Shot:
    """What changes from picture to picture; angles are in radians."""

    yaw: float
    roll: float
    zoom: float
    shift_x: float
    shift_y: float
    light_azimuth: float
    exposure: float
    background: float
    clothes: float
    hair_shift: float
    smile: float
    mouth_opening: float
    eye_opening: float
    brow_lift: float


def _bump(x: Field, y: Field, width: float, height: float) -> Field:
    # The cap keeps exp away from slow subnormal results.
    return np.exp(-np.minimum((x / width) ** 2 + (y / height) ** 2, 20))


class Portrait:
    """A canvas in the coordinates of one head, painted from the back to the front."""

    def __init__(self, person: Person, shot: Shot, shape: tuple[int, int]) -> None:
        self.person, self.shot = person, shot
        self.pixel = 2 / (min(shape) * shot.zoom)
        self.centre = complex(shape[1] - 1, shape[0] - 1) / 2
        self.centre += complex(shot.shift_x, shot.shift_y) / self.pixel
        self.rotation = complex(np.exp(1j * shot.roll))
        rows, columns = np.indices(shape, dtype=np.float32, sparse=True)
        points = (columns + 1j * rows - self.centre) * (self.pixel / self.rotation)
        self.x, self.y = points.real.copy(), points.imag.copy()
        # The features lie on a cylinder that turns with the head; u is x before the turn.
        self.radius = 1.15 * person.width
        angle = np.arcsin(np.clip(self.x / self.radius, -1, 1)) - shot.yaw
        self.u = self.radius * np.sin(np.clip(angle, -1.5, 1.5))
        self.side = np.abs(self.u)
        self.nose_u = self.u - 0.15 * shot.yaw * _bump(self.u, self.y - person.nose_y, 0.3, 0.25)
        self.canvas = np.full(shape, shot.background, dtype=np.float32)

    def eyes(self) -> list[float]:
        """Return x and y, in pixels, of the eye on the picture's left and then of the other."""
        angles = np.arcsin(self.person.eye_x / self.radius) * np.array([-1, 1]) + self.shot.yaw
        on_head = self.radius * np.sin(angles) + 1j * self.person.eye_y
        left, right = self.centre + on_head * self.rotation / self.pixel
        return [left.real, left.imag, right.real, right.imag]

    def draw(self) -> Field:
        """Return the picture, before any noise and clipping."""
        person = self.person
        taper = 1 - person.jaw_taper * np.clip(self.y / person.height, 0, 1) ** 2
        face_x = (self.x - 0.12 * self.shot.yaw * (1 + self.y)) / taper
        face = self._oval(face_x, self.y, person.width, person.height)
        hair = person.hair_tone * (1 + 0.12 * np.sin(55 * self.u / (1.6 + np.clip(self.y, -1, 0))))
        self._paint_body(hair)
        self._paint(face, person.skin_tone)
        self._paint_eyes()
        self._paint_nose()
        self._paint_mouth()
        self._paint_fringe(face, hair)
        if person.glasses:
            self._paint_glasses(face)
        return self.canvas * self._shading(face_x, face) * self.shot.exposure

    def _inside(self, depth: Field) -> Field:
        """Turn the distance inside an outline into coverage, with a soft edge."""
        return np.clip(0.5 + depth / (1.3 * self.pixel), 0, 1)

    def _oval(self, x: Field, y: Field, width: float, height: float) -> Field:
        distance = np.sqrt((x / width) ** 2 + (y / height) ** 2)
        return self._inside((1 - distance) * min(width, height))

    def _paint(self, coverage: Field, tone: Field | float) -> None:
        self.canvas += coverage * (tone - self.canvas)

    def _paint_body(self, hair: Field) -> None:
        person, x, y = self.person, self.x, self.y
        self._paint(self._oval(x, y - 1.4, 1.15, 0.55), self.shot.clothes)
        below_crown = np.minimum(y + 0.1, 0.3 * (y + 0.1))
        mane = self._oval(x, below_crown, person.width + 0.09, person.height + 0.02)
        self._paint(mane * self._inside(person.hair_length - y), hair)
        self._paint(self._oval(x, y - 0.6, 0.6 * person.width, 0.5), 0.7 * person.skin_tone)
        ear_x = np.abs(x - 0.05 * self.shot.yaw) - person.width
        self._paint(self._oval(ear_x, y - 0.03, 0.07, 0.14), 0.8 * person.skin_tone)

    def _paint_eyes(self) -> None:
        person, shot = self.person, self.shot
        x, y = self.side - person.eye_x, self.y - person.eye_y
        slanted = y + person.eye_slant * x
        lid = 0.42 * person.eye_width * shot.eye_opening * (1 - (x / person.eye_width) ** 2)
        self.canvas *= 1 - 0.25 * _bump(x, y + 0.02, 0.15, 0.09)
        self._paint(self._inside(lid + 0.012 - np.abs(slanted + 0.008)), 0.12)
        distance = np.sqrt(x**2 + y**2)
        eyeball = 0.85 + (person.iris_tone - 0.85) * self._inside(0.043 - distance)
        eyeball *= 1 - 0.9 * self._inside(0.018 - distance)
        self._paint(self._inside(lid - 0.004 - np.abs(slanted)), eyeball)
        brow_y = slanted + person.brow_gap + shot.brow_lift - person.brow_arch * x**2
        brow = self._oval(x, brow_y, 1.45 * person.eye_width, person.brow_thickness)
        self._paint(0.85 * brow, 0.6 * person.hair_tone)

    def _paint_nose(self) -> None:
        width = self.person.nose_width
        x, y = np.abs(self.nose_u), self.y - self.person.nose_y
        self.canvas *= 1 - 0.65 * _bump(x - 0.55 * width, y - 0.035, 0.035, 0.02)
        self.canvas *= 1 - 0.25 * _bump(x - 1.1 * width, y, 0.02, 0.05)

    def _paint_mouth(self) -> None:
        person, shot = self.person, self.shot
        width = person.mouth_width * (1 + 0.2 * shot.smile - 1.5 * shot.mouth_opening)
        across = np.minimum((self.u / width) ** 2, 2)
        y = self.y - person.mouth_y + 0.05 * shot.smile * (across - 0.4)
        gap = (0.008 + shot.mouth_opening) * (1 - across) - np.abs(y)
        within = self._inside(width - self.side)
        lips = self._inside(gap + person.lip_thickness * (1 - across))
        self._paint(lips * within, 0.68 * person.skin_tone)
        teeth = self._inside(gap - 0.016) * self._inside(0.02 * shot.smile - y)
        self._paint(self._inside(gap) * within, 0.1 + 0.75 * teeth)
        if person.moustache:
            y = self.y - (person.nose_y + person.mouth_y) / 2 - 1.3 * self.u**2
            self._paint(0.9 * self._oval(self.u, y, 0.21, 0.04), 0.6 * person.hair_tone)

    def _paint_fringe(self, face: Field, hair: Field) -> None:
        person = self.person
        from_parting = np.abs(self.u - person.parting - 2 * self.shot.hair_shift)
        edge = person.hairline + self.shot.hair_shift + 0.15 * from_parting + 2.5 * self.u**4
        self._paint(np.minimum(3 * face, 1) * self._inside(edge - self.y), hair)

    def _paint_glasses(self, face: Field) -> None:
        x, y = self.side - self.person.eye_x, self.y - self.person.eye_y
        outside = np.sqrt(np.sqrt((x * x) ** 2 + (1.8 * y * y) ** 2)) - 0.17
        rims = self._inside(0.012 - np.abs(outside))
        bar = self._inside(0.01 - np.abs(y + 0.04)) * self._inside(outside)
        self._paint(np.maximum(rims, bar) * face, 0.08)

    def _shading(self, face_x: Field, face: Field) -> Field:
        """Light the face as a matt relief: a dome with a nose, eye sockets and cheeks."""
        person, y = self.person, self.y
        relief = -0.3 * ((face_x / person.width) ** 2 + 0.7 * (y / person.height) ** 2) ** 1.5
        relief += 0.06 * _bump(self.nose_u, y - person.nose_y + 0.14, 0.7 * person.nose_width, 0.2)
        relief += 0.035 * _bump(self.nose_u, y - person.nose_y + 0.02, person.nose_width, 0.06)
        relief -= 0.03 * _bump(self.side - person.eye_x, y - person.eye_y, 0.16, 0.11)
        relief += 0.02 * (1 + self.shot.smile) * _bump(self.side - 0.3, y - 0.17, 0.16, 0.15)
        down, right = np.gradient(relief, self.pixel)
        sine, cosine = (
            float(np.sin(self.shot.light_azimuth)),
            float(np.cos(self.shot.light_azimuth)),
        )
        facing = (cosine - sine * right + 0.3 * down) / np.sqrt(1 + right**2 + down**2)
        surroundings = 0.85 + 0.2 * sine * np.clip(self.x, -1, 1)
        return surroundings + face * (0.4 + 0.7 * np.maximum(facing, 0) - surroundings)
