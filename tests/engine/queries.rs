//! Rays, shape casts and overlaps, against closed forms and against each shape's distance function.

use std::f64::consts::SQRT_2;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Action, Body, DQuat, DVec3, Filter, Frame, Scene, Shape};

use crate::fixture::{GRAVITY, World};

const FAR: f64 = f64::INFINITY;
const UPRIGHT: DQuat = DQuat::IDENTITY;
const CUBE: Shape = Shape::Cuboid(DVec3::ONE);
const BALL: Shape = Shape::Sphere(0.5);
const CAPSULE: Shape = Shape::Capsule { radius: 0.5, height: 2.0 };
const CYLINDER: Shape = Shape::Cylinder { radius: 0.5, height: 2.0 };

/// A shape, its position and its rotation.
#[derive(Clone, Debug)]
struct Placed(Shape, DVec3, DQuat);

impl Placed {
    fn random(random: &mut StdRng, spread: f64) -> Self {
        let [radius, height, depth] = [(); 3].map(|()| random.random_range(0.2..1.5));
        let shape = match random.random_range(0..4) {
            0 => Shape::Cuboid(DVec3::new(radius, height, depth)),
            1 => Shape::Sphere(radius),
            2 => Shape::Capsule { radius, height },
            _ => Shape::Cylinder { radius, height },
        };
        let rotation = if random.random_bool(0.25) { UPRIGHT } else { DQuat::from_scaled_axis(vector(random, 3.0)) };
        Self(shape, vector(random, spread), rotation)
    }

    fn body(&self) -> Body {
        let body = match self.0 {
            Shape::Cuboid(edges) => Body::cuboid(edges),
            Shape::Sphere(radius) => Body::sphere(radius),
            Shape::Capsule { radius, height } => Body::capsule(radius, height),
            Shape::Cylinder { radius, height } => Body::cylinder(radius, height),
            _ => Body::plane(),
        };
        body.fixed().at(self.1).rotation(self.2)
    }

    /// The point of the solid that is nearest to `point`.
    fn nearest(&self, point: DVec3) -> DVec3 {
        let local = self.2.inverse() * (point - self.1);
        let core = |height: f64| DVec3::Y * local.y.clamp(-height / 2.0, height / 2.0);
        let nearest = match self.0 {
            Shape::Cuboid(edges) => local.clamp(-edges / 2.0, edges / 2.0),
            Shape::Sphere(radius) => local.clamp_length_max(radius),
            Shape::Capsule { radius, height } => core(height) + (local - core(height)).clamp_length_max(radius),
            Shape::Cylinder { radius, height } => core(height) + local.with_y(0.0).clamp_length_max(radius),
            _ => local.with_y(local.y.min(0.0)),
        };
        self.1 + self.2 * nearest
    }

    fn distance(&self, point: DVec3) -> f64 {
        self.nearest(point).distance(point)
    }

    /// Sphere tracing: no surface is nearer than the distance function says.
    fn march(&self, origin: DVec3, direction: DVec3) -> Option<f64> {
        let mut travelled = 0.0;
        while travelled < 100.0 {
            match self.distance(origin + direction * travelled) {
                ..1e-11 => return Some(travelled),
                clear => travelled += clear,
            }
        }
        None
    }

    /// Projections onto two convex solids in turn converge on their nearest points, from above.
    fn gap(&self, other: &Self) -> f64 {
        let step =
            |point: &DVec3| Some(self.nearest(other.nearest(*point))).filter(|next| next.distance(*point) > 1e-13);
        other.distance(std::iter::successors(Some(self.1), step).take(3000).last().unwrap())
    }
}

fn vector(random: &mut StdRng, largest: f64) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.random_range(-largest..largest)))
}

fn frame(bodies: impl IntoIterator<Item = Body>) -> Frame {
    World::new(bodies.into_iter().fold(Scene::new(), Scene::with)).step(0)
}

fn eighth_turn() -> DQuat {
    DQuat::from_rotation_z(45_f64.to_radians())
}

#[test]
fn a_ray_meets_each_shape_where_geometry_says_however_far_out() {
    let (slant, round) = (DVec3::new(-1.0, 1.0, 0.0) / SQRT_2, DVec3::new(-0.8, 0.6, 0.0));
    // Along +x, this far above the centre: the x of the surface, and its normal.
    let cases = [
        (CUBE, UPRIGHT, 0.3, -0.5, DVec3::NEG_X),
        (CUBE, eighth_turn(), 0.25, 0.25 - 0.5 * SQRT_2, slant),
        (BALL, eighth_turn(), 0.3, -0.4, round),
        (CAPSULE, UPRIGHT, 0.9, -0.5, DVec3::NEG_X),
        (CAPSULE, UPRIGHT, 1.3, -0.4, round),
        (CAPSULE, eighth_turn(), 0.0, -0.5 * SQRT_2, slant * DVec3::new(1.0, -1.0, 1.0)),
        (CYLINDER, UPRIGHT, 0.9, -0.5, DVec3::NEG_X),
        (CYLINDER, eighth_turn(), 0.75, 0.75 - SQRT_2, slant),
        (Shape::Plane, eighth_turn(), 0.25, 0.25, slant),
    ];
    for (centre, tolerance) in [(DVec3::ZERO, 1e-12), (DVec3::splat(9e6), 1e-8)] {
        for (shape, rotation, height, x, normal) in cases.clone() {
            let frame = frame([Placed(shape.clone(), centre, rotation).body()]);
            let cast = |direction: f64, length| {
                frame.cast_ray(centre + DVec3::new(-5.0, height, 0.0), DVec3::X * direction, length, &Filter::new())
            };
            let hit = cast(7.0, FAR).unwrap().unwrap();
            assert!((hit.distance() - (5.0 + x)).abs() < tolerance, "{shape:?}: {hit:?}");
            assert!(hit.point().distance(centre + DVec3::new(x, height, 0.0)) < tolerance, "{shape:?}: {hit:?}");
            assert!(hit.normal().distance(normal) < tolerance, "{shape:?}: {hit:?}");
            assert!(cast(1e-320, 5.001 + x).unwrap().is_some() && cast(1e308, 4.999 + x).unwrap().is_none());
            assert!(cast(-1.0, FAR).unwrap().is_none());
        }
    }
}

#[test]
fn a_start_inside_is_a_hit_at_once_and_a_touch_is_not() {
    let inside = DVec3::new(0.1, -0.1, 0.0);
    for shape in [CUBE, BALL, CAPSULE, CYLINDER, Shape::Plane] {
        let frame = frame([Placed(shape, DVec3::ZERO, UPRIGHT).body()]);
        let hit = frame.cast_ray(inside, DVec3::Y, 0.0, &Filter::new()).unwrap().unwrap();
        assert_eq!((hit.distance(), hit.point(), hit.normal()), (0.0, inside, DVec3::NEG_Y));
        for (probe, start) in
            [CUBE, BALL, CAPSULE, CYLINDER].iter().flat_map(|probe| [(probe, inside), (probe, DVec3::ZERO)])
        {
            let hit = frame.cast_shape(probe, start, UPRIGHT, DVec3::Y, FAR, &Filter::new()).unwrap().unwrap();
            assert!(hit.distance() == 0.0 && hit.normal().is_normalized() && hit.point().is_finite(), "{hit:?}");
        }
    }
    let frame = frame([Body::ground()]);
    let cast = |direction| frame.cast_shape(&CUBE, [0.0, 0.5, 0.0], UPRIGHT, direction, FAR, &Filter::new()).unwrap();
    assert_eq!(
        [DVec3::X, DVec3::Y, DVec3::NEG_Y].map(|way| cast(way).map(|hit| hit.distance())),
        [None, None, Some(0.0)]
    );
    let ignoring = Filter::new().ignore_start(true);
    assert!(frame.cast_shape(&CUBE, [0.0, 0.5, 0.0], UPRIGHT, DVec3::NEG_Y, FAR, &ignoring).unwrap().is_none());
}

#[test]
fn a_dropped_shape_stops_on_its_lowest_point() {
    // How far each reaches below its centre, and the x of the middle of its lowest part.
    let cases = [
        (CUBE, UPRIGHT, 0.5, 0.0),
        (CUBE, eighth_turn(), 0.5 * SQRT_2, 0.0),
        (BALL, UPRIGHT, 0.5, 0.0),
        (CAPSULE, eighth_turn(), 0.5 + 1.0 / SQRT_2, 1.0 / SQRT_2),
        (CYLINDER, UPRIGHT, 1.0, 0.0),
        (CYLINDER, eighth_turn(), 1.5 / SQRT_2, 0.5 / SQRT_2),
    ];
    for top in [DVec3::ZERO, DVec3::splat(-9e6)] {
        let floors = [Body::cuboid([2.0; 3]), Body::cuboid([1e9, 2.0, 1e9]), Body::cylinder(3.0, 2.0)];
        for floor in floors.map(|floor| floor.fixed().at(top - DVec3::Y)).into_iter().chain([Body::ground().at(top)]) {
            let frame = frame([floor]);
            for (shape, rotation, reach, x) in &cases {
                let hit = frame.cast_shape(shape, top + DVec3::Y * 4.0, *rotation, DVec3::NEG_Y, FAR, &Filter::new());
                let hit = hit.unwrap().unwrap();
                assert!((hit.distance() - (4.0 - reach)).abs() < 1e-8, "{shape:?}: {hit:?}");
                assert!(hit.point().distance(top + DVec3::X * x) < 1e-6, "{shape:?}: {hit:?}");
                assert!(hit.normal().distance(DVec3::Y) < 1e-6, "{shape:?}: {hit:?}");
                let overlaps =
                    |lift: f64| frame.overlapping(shape, top + DVec3::Y * (reach + lift), *rotation, &Filter::new());
                assert_eq!([-1e-6, 1e-6].map(|lift| overlaps(lift).unwrap().len()), [1, 0]);
            }
        }
    }
}

#[test]
fn any_shape_cast_at_any_other_stops_where_they_first_touch() {
    let (mut random, mut hits) = (StdRng::seed_from_u64(1), 0);
    for _ in 0..100 {
        let target = Placed::random(&mut random, 0.1);
        let frame = frame([target.body()]);
        for _ in 0..20 {
            let Placed(shape, aim, rotation) = Placed::random(&mut random, 2.0);
            let direction = vector(&mut random, 1.0).normalize();
            let at = |distance: f64| Placed(shape.clone(), aim + direction * (distance - 10.0), rotation);
            let Some(hit) = frame.cast_shape(&shape, at(0.0).1, rotation, direction, FAR, &Filter::new()).unwrap()
            else {
                assert!(
                    (80..120).all(|step| at(f64::from(step) / 10.0).gap(&target) > 1e-9),
                    "{:?} {target:?}",
                    at(0.0)
                );
                continue;
            };
            // The point is on both, and no part of either lies past the plane through it.
            let (there, point, normal) = (at(hit.distance()), hit.point(), hit.normal());
            let off = [(&there, -normal), (&target, normal)]
                .map(|(solid, out)| solid.distance(point).max((solid.nearest(point + out * 1e4) - point).dot(out)));
            assert!(off[0].max(off[1]) < 1e-6 && normal.dot(direction) < 0.0, "{off:?}: {there:?} {target:?}");
            hits += 1;
        }
    }
    assert!((500..1800).contains(&hits), "{hits}");
}

#[test]
fn queries_of_a_crowd_agree_with_trying_every_body() {
    let mut random = StdRng::seed_from_u64(2);
    let mut solids: Vec<_> = (0..300).map(|_| Placed::random(&mut random, 12.0)).collect();
    solids.insert(7, Placed(Shape::Plane, DVec3::Y * -11.0, DQuat::from_rotation_x(0.1)));
    let (frame, filter, mut found) = (frame(solids.iter().map(Placed::body)), Filter::new(), [0, 0]);
    // Enough for the first to be scans, and the rest to use the tree.
    for _ in 0..200 {
        let (probe, direction) = (Placed::random(&mut random, 12.0), vector(&mut random, 1.0).normalize());
        let marched = (0..).zip(&solids).filter_map(|(number, solid)| Some((solid.march(probe.1, direction)?, number)));
        let mut expected: Vec<(f64, u32)> = marched.filter(|(distance, _)| *distance < 20.0).collect();
        expected.sort_by(|first, second| first.0.total_cmp(&second.0));
        let hits = frame.cast_ray_all(probe.1, direction, 20.0, &filter).unwrap();
        assert_eq!(hits.len(), expected.len());
        for (hit, (distance, number)) in hits.iter().zip(&expected) {
            assert!(hit.body().number() == *number && (hit.distance() - distance).abs() < 1e-7, "{hit:?}");
        }
        let first = frame.cast_ray(probe.1, direction, 20.0, &filter).unwrap();
        assert_eq!(first.map(|hit| hit.body().number()), expected.first().map(|(_, number)| *number));

        let touches = |solid: &Placed| solid.distance(probe.1) < 2.5 && probe.gap(solid) < 1e-7;
        let expected: Vec<u32> = (0..).zip(&solids).filter(|(_, solid)| touches(solid)).map(|pair| pair.0).collect();
        let bodies = frame.overlapping(&probe.0, probe.1, probe.2, &filter).unwrap();
        assert_eq!(bodies.iter().map(|body| body.number()).collect::<Vec<_>>(), expected, "{probe:?}");
        found = [found[0] + hits.len(), found[1] + bodies.len()];
    }
    assert!(found[0] > 100 && found[1] > 50, "{found:?}");
}

#[test]
fn a_filter_chooses_bodies_and_ties_go_to_the_first_added() {
    let ball = |name: &str| Body::sphere(1.0).fixed().name(name);
    let frame = frame([ball("sensor").sensor(), ball("z"), ball("a").groups(0b110), ball("none").groups(0)]);
    for (filter, expected) in [
        (Filter::new(), &["z", "a", "none"][..]),
        (Filter::new().sensors(true), &["sensor", "z", "a", "none"]),
        (Filter::new().groups(0b100), &["a"]),
        (Filter::new().without("z").without("none").without("gone"), &["a"]),
    ] {
        let start = DVec3::Y * 5.0;
        let hits = frame.cast_ray_all(start, -start, FAR, &filter).unwrap();
        assert_eq!(hits.iter().map(|hit| hit.body().name()).collect::<Vec<_>>(), expected);
        let bodies = frame.overlapping(&BALL, DVec3::Y, UPRIGHT, &filter).unwrap();
        assert_eq!(bodies.iter().map(|body| body.name()).collect::<Vec<_>>(), expected);
        for hit in
            [frame.cast_ray(start, -start, FAR, &filter), frame.cast_shape(&CUBE, start, UPRIGHT, -start, FAR, &filter)]
        {
            assert_eq!(hit.unwrap().unwrap().body().name(), expected[0]);
        }
    }
}

#[test]
fn each_frame_answers_for_its_own_time() {
    let balls = (0..40).map(|index| Body::sphere(0.5).name(format!("{index}")).at(DVec3::X * f64::from(2 * index)));
    let world = World::new(balls.fold(Scene::new(), Scene::with));
    let depth = |frame: &Frame| {
        let depths = [(); 40].map(|()| frame.cast_ray([0.0, 0.5, 0.0], DVec3::NEG_Y, FAR, &Filter::new()).unwrap());
        depths[39].map(|hit| hit.distance())
    };
    let seen_across =
        |frame: &Frame, y: f64| frame.cast_ray_all([-2.0, y, 0.0], DVec3::X, FAR, &Filter::new()).unwrap().len();
    // This frame is dropped, so the world changes its register in place.
    assert_eq!(depth(&world.step(0)), Some(0.0));
    let later = world.run(1.0);
    assert_eq!(seen_across(&later, -GRAVITY / 2.0), 40);
    world.act("0", Action::remove());
    assert_eq!(depth(&world.step(1)), None);
    // g t² / 2
    assert!((depth(&later).unwrap() - GRAVITY / 2.0).abs() < 1e-9);
}

#[test]
fn a_bad_query_names_its_fault() {
    let (frame, all, zero) = (frame([Body::ground()]), Filter::new(), DVec3::ZERO);
    let overlap = |shape, position, rotation| frame.overlapping(&shape, position, rotation, &all).unwrap_err();
    for (error, expected) in [
        (frame.cast_ray(DVec3::NAN, DVec3::X, 1.0, &all).unwrap_err(), "origin: must be a finite number"),
        (frame.cast_ray(zero, zero, 1.0, &all).unwrap_err(), "direction: must not be zero"),
        (frame.cast_ray(zero, DVec3::INFINITY, 1.0, &all).unwrap_err(), "direction: must be a finite number"),
        (frame.cast_ray(zero, DVec3::X, -1.0, &all).unwrap_err(), "max_distance: must be zero or more"),
        (frame.cast_ray_all(zero, DVec3::X, f64::NAN, &all).unwrap_err(), "max_distance: must be zero or more"),
        (overlap(Shape::Sphere(-1.0), zero, UPRIGHT), "shape.sphere: must be above zero"),
        (overlap(Shape::Plane, zero, UPRIGHT), "shape: a query's shape cannot be a plane"),
        (overlap(BALL, DVec3::splat(1e30), UPRIGHT), "position: must be from"),
        (overlap(BALL, zero, DQuat::NAN), "rotation: a quaternion must be finite"),
    ] {
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn the_largest_and_smallest_shapes_give_finite_answers() {
    let shapes = |(wide, high): (f64, f64)| {
        let (radius, height) = (wide, high);
        [
            Shape::Cuboid(DVec3::new(wide, high, wide)),
            Shape::Sphere(wide),
            Shape::Capsule { radius, height },
            Shape::Cylinder { radius, height },
        ]
    };
    let shapes = [(1e-4, 1e-4), (1e-4, 1e9), (1e9, 1e-4), (1e9, 1e9), (1.0, 1.0)].map(shapes).concat();
    let mut random = StdRng::seed_from_u64(3);
    for target in &shapes {
        let frame = frame([Placed(target.clone(), DVec3::ZERO, Placed::random(&mut random, 1.0).2).body()]);
        for (shape, spread) in shapes.iter().flat_map(|shape| [(shape, 1.0), (shape, 1e7)]) {
            // Aimed at the centre, it cannot miss.
            let Placed(_, start, rotation) = Placed::random(&mut random, spread);
            let hit = frame.cast_shape(shape, start, rotation, -start, FAR, &Filter::new()).unwrap();
            let is_sound = |hit: stiction::Hit| {
                hit.distance() <= start.length() && hit.point().is_finite() && hit.normal().is_normalized()
            };
            assert!(hit.is_some_and(is_sound), "{shape:?} at {target:?}: {hit:?}");
        }
    }
}
