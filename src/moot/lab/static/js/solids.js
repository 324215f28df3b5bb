// Outlines of MuJoCo's convex shapes. A pose is [x, y, z] followed by a quaternion [w, x, y, z].

const OUTLINE_POINTS = 40;

export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const add = (a, b) => a.map((value, axis) => value + b[axis]);
const times = (a, factor) => a.map((value) => value * factor);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];

/** Rotate by a pose's quaternion, or back if `sense` is -1. */
function turn(vector, [, , , w, ...axis], sense = 1) {
  const twice = times(cross(axis, vector), 2);
  return add(add(vector, times(twice, w * sense)), cross(axis, twice));
}

const move = (point, pose) => add(turn(point, pose), pose);

// The point of a shape that lies farthest in a direction, in the shape's own frame.
const FARTHEST = {
  sphere: ([radius], towards) => times(towards, radius),
  capsule: ([radius, half], towards) =>
    add(times(towards, radius), [0, 0, Math.sign(towards[2]) * half]),
  box: (size, towards) => size.map((half, axis) => Math.sign(towards[axis]) * half),
  ellipsoid(size, towards) {
    const stretched = size.map((half, axis) => half * towards[axis]);
    return size.map((half, axis) => (half * stretched[axis]) / Math.hypot(...stretched));
  },
};

export function centre(shape, bodyPose) {
  return move(shape.pose.slice(0, 3), bodyPose);
}

/** The points round a shape's edge, for an eye to which these two directions are right and up. */
export function outline({ kind, size, pose }, bodyPose, right, up) {
  return Array.from({ length: OUTLINE_POINTS }, (_, index) => {
    const angle = (2 * Math.PI * (index + 0.5)) / OUTLINE_POINTS;
    const towards = add(times(right, Math.cos(angle)), times(up, Math.sin(angle)));
    const point = FARTHEST[kind](size, turn(turn(towards, bodyPose, -1), pose, -1));
    return move(move(point, pose), bodyPose);
  });
}
