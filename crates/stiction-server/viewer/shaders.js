// One vertex shader places every instance. The fragment shaders light bodies, cast their shadows and draw the overlay.

/** What an instance is, which decides its markings. */
export const STYLE = {
  plain: 0,
  box: 1,
  ball: 2,
  tube: 3,
  hull: 4,
  floor: 5,
  plane: 6,
  ground: 7,
  dashed: 8,
  dotted: 9,
};

/** Added to a style. */
export const SELECTED = 16;

export const VERTEX = `#version 300 es
layout(location = 0) in vec3 corner;
layout(location = 1) in vec4 normalAndShift;
layout(location = 2) in vec4 placeAndStyle;
layout(location = 3) in vec4 turn;
layout(location = 4) in vec4 size;
layout(location = 5) in vec4 paint;
layout(location = 6) in vec3 slide;
uniform mat4 projection;
out vec3 world, normal, local, localNormal;
flat out vec4 colour;
flat out vec3 extent, scroll;
flat out int style;

vec3 turned(vec3 a) {
  return a + 2.0 * cross(turn.xyz, cross(turn.xyz, a) + turn.w * a);
}

void main() {
  local = corner * size.xyz + vec3(0.0, normalAndShift.w * size.w, 0.0);
  localNormal = normalAndShift.xyz;
  world = placeAndStyle.xyz + turned(local);
  normal = turned(localNormal);
  colour = paint;
  extent = size.xyz;
  scroll = slide;
  style = int(placeAndStyle.w);
  gl_Position = projection * vec4(world, 1.0);
}`;

const INPUTS = `#version 300 es
precision highp float;
in vec3 world, normal, local, localNormal;
flat in vec4 colour;
flat in vec3 extent, scroll;
flat in int style;
out vec4 pixel;
`;

export const DEPTH = `#version 300 es
void main() {}`;

export const LIT = `${INPUTS}
uniform vec3 eye, sun, sky;
uniform mat4 shadowProjection;
uniform highp sampler2DShadow shadows;
uniform float shadowTexel, gridStep, range, fading;

float sunlight(vec3 facing) {
  vec3 at = (shadowProjection * vec4(world + facing * 1.5 * shadowTexel, 1.0)).xyz * 0.5 + 0.5;
  float lit = 0.0, spread = 0.75 / float(textureSize(shadows, 0).x);
  for (int tap = 0; tap < 4; tap++) {
    lit += texture(shadows, at + vec3(vec2(tap & 1, tap >> 1) * 2.0 - 1.0, -0.2) * spread) / 4.0;
  }
  vec3 edge = abs(at - 0.5);
  return mix(lit, 1.0, smoothstep(0.44, 0.5, max(edge.x, max(edge.y, edge.z))));
}

// 1 on a line a pixel wide, fading out where lines crowd.
float grid(vec2 at) {
  vec2 width = fwidth(at), line = 1.0 - min(abs(fract(at + 0.5) - 0.5) / max(width, 1e-9), 1.0);
  return max(line.x, line.y) * (1.0 - smoothstep(0.03, 0.25, max(width.x, width.y)));
}

// The sign of a value, smoothed over a pixel.
float side(float value) {
  return clamp(value / max(fwidth(value), 1e-9), -1.0, 1.0);
}

void main() {
  int marking = style & 15;
  bool isFaceted = marking == ${STYLE.hull} || marking == ${STYLE.ground};
  vec3 slope = cross(dFdx(world), dFdy(world));
  vec3 facing = normalize(isFaceted ? slope : normal), along = isFaceted ? vec3(0.0, 1.0, 0.0) : abs(localNormal), at = local - scroll;
  vec2 face = (along.y > 0.5 ? at.xz : along.x > 0.5 ? at.yz : at.xy) / gridStep;
  float lines = 0.1 * grid(face) + 0.13 * grid(face / 5.0);
  vec3 gap = (extent - abs(local)) / max(fwidth(local), 1e-9) + along * 1e9;
  float pixels = min(extent.x, min(extent.y, extent.z)) / length(fwidth(world));
  float edge = (1.0 - smoothstep(0.4, 1.6, min(gap.x, min(gap.y, gap.z)))) * smoothstep(0.3, 3.0, pixels);
  float quarters = side(local.x) * side(local.z), octants = quarters * side(local.y);

  vec3 base = colour.rgb;
  if (marking == ${STYLE.box} || marking == ${STYLE.floor}) base *= 1.0 - 0.4 * edge;
  if (marking >= ${STYLE.floor}) base *= 1.0 - lines;
  if (marking == ${STYLE.ball}) base = mix(base, vec3(0.97), 0.32 + 0.32 * octants);
  if (marking == ${STYLE.tube}) base = mix(base, vec3(0.97), 0.32 + 0.32 * quarters);

  vec3 toEye = normalize(eye - world);
  float direct = max(dot(facing, sun), 0.0) * sunlight(facing);
  vec3 ambient = mix(vec3(0.3, 0.29, 0.28), vec3(0.5, 0.53, 0.58), 0.5 + 0.5 * facing.y) + 0.12 * max(dot(facing, toEye), 0.0);
  vec3 light = pow(base, vec3(2.2)) * (ambient + vec3(0.66, 0.62, 0.55) * direct);
  if (marking < ${STYLE.floor}) light += 0.1 * direct * pow(max(dot(facing, normalize(sun + toEye)), 0.0), 40.0);
  vec3 shade = pow(light, vec3(1.0 / 2.2));
  if (style >= ${SELECTED}) {
    float rim = marking == ${STYLE.ball} || marking == ${STYLE.tube} ? 1.0 - smoothstep(0.22, 0.34, dot(facing, toEye)) : 0.0;
    float outline = marking == ${STYLE.box} || marking == ${STYLE.floor} ? 1.0 - smoothstep(1.8, 2.8, min(gap.x, min(gap.y, gap.z))) : rim;
    // A surface has no edges that the shader knows of, so it is hatched.
    if (isFaceted || marking == ${STYLE.plain}) outline = 0.3 * step(0.7, fract((gl_FragCoord.x + gl_FragCoord.y) / 9.0));
    shade = mix(shade * 1.05, vec3(0.08, 0.09, 0.12), outline);
  }
  if (marking < ${STYLE.floor}) shade = mix(shade, vec3(0.95), fading);
  pixel = vec4(mix(shade, sky, smoothstep(0.12 * range, range, distance(eye, world))), colour.a);
}`;

export const OVERLAY = `${INPUTS}
uniform vec3 eye;

void main() {
  float along = fract(local.y / (extent.x * (style == ${STYLE.dashed} ? 6.0 : 3.0)));
  float isPale = style == ${STYLE.dashed} ? step(0.65, along) : style == ${STYLE.dotted} ? step(0.5, along) : 0.0;
  float facing = max(dot(normalize(normal), normalize(eye - world)), 0.0);
  pixel = vec4(mix(colour.rgb, vec3(1.0), 0.7 * isPale) * (0.72 + 0.28 * facing), colour.a);
}`;
