//! A glTF file's animations, as the moves of kinematic bodies. All of them play once, from the start.

use glam::{DAffine3, DQuat, DVec4, Vec3, Vec4};
use gltf::accessor::DataType::{F32, I8, I16, U8, U16};
use gltf::accessor::Dimensions::{Scalar, Vec3 as Three, Vec4 as Four};
use gltf::animation::util::ReadOutputs;
use gltf::animation::{Channel, Interpolation, Property};

use super::Asset;
use super::container::{Container, invalid};
use super::tree::{Node, pose_of};
use crate::error::InputError;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::scene::look::Place;
use crate::scene::model::reading::Reading;
use crate::scene::model::site::Site;
use crate::scene::{Action, CommandKind, Target};

/// Metres or radians in a frame by which two steps may differ, and be parts of one steady move.
const STEADY: f64 = 1e-6;

struct Track {
    times: Vec<f64>,
    /// A spline has a tangent before and after each.
    values: Vec<DVec4>,
    interpolation: Interpolation,
}

pub(super) struct Tracks {
    position: Option<Track>,
    rotation: Option<Track>,
    /// The seconds between which its scale is not zero.
    pub shown: [f64; 2],
}

impl Track {
    fn read(channel: &Channel<'_>, container: &Container<'_>, reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let (sampler, reader) = (channel.sampler(), channel.reader(|buffer| container.buffer(&buffer)));
        container.check(&sampler.input(), &[Scalar], &[F32])?;
        match channel.target().property() {
            Property::Rotation => container.check(&sampler.output(), &[Four], &[F32, I8, U8, I16, U16]),
            _ => container.check(&sampler.output(), &[Three], &[F32]),
        }?;
        reading.allowance.spend_triangles(sampler.output().count())?;
        let times: Vec<f64> = reader.read_inputs().into_iter().flatten().map(f64::from).collect();
        let values: Vec<DVec4> = match reader.read_outputs() {
            Some(ReadOutputs::Rotations(turns)) => turns.into_f32().map(|turn| Vec4::from(turn).as_dvec4()).collect(),
            Some(ReadOutputs::Translations(all) | ReadOutputs::Scales(all)) => {
                all.map(|one| Vec3::from(one).as_dvec3().extend(0.0)).collect()
            }
            _ => Vec::new(),
        };
        let track = Self { times, values, interpolation: sampler.interpolation() };
        let is_whole = !track.times.is_empty() && track.values.len() == track.times.len() * track.stride();
        let is_finite =
            track.values.iter().all(|value| value.is_finite()) && track.times.iter().all(|time| time.is_finite());
        if is_whole && is_finite && track.times.is_sorted() {
            Ok(track)
        } else {
            Err(invalid("its animation's keys are not finite, in order and one for each time"))
        }
    }

    fn stride(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    fn key(&self, index: usize) -> DVec4 {
        self.values[index * self.stride() + self.stride() / 2]
    }

    fn at(&self, seconds: f64, is_turn: bool) -> DVec4 {
        let next = self.times.partition_point(|time| *time <= seconds);
        if next == 0 || next == self.times.len() {
            return self.key(next.saturating_sub(1));
        }
        let (from, to, span) = (self.key(next - 1), self.key(next), self.times[next] - self.times[next - 1]);
        let share = (seconds - self.times[next - 1]) / span;
        match self.interpolation {
            Interpolation::Step => from,
            Interpolation::Linear if is_turn => turn(from).slerp(turn(to), share).into(),
            Interpolation::Linear => from.lerp(to, share),
            Interpolation::CubicSpline => {
                let tangents = self.values[3 * next - 1] * (1.0 - share) - self.values[3 * next] * share;
                from.lerp(to, share * share * (3.0 - 2.0 * share)) + tangents * (span * share * (1.0 - share))
            }
        }
    }
}

fn turn(value: DVec4) -> DQuat {
    value.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

impl Node {
    pub fn local_at(&self, seconds: f64) -> Place {
        let Some(Tracks { position, rotation, .. }) = self.tracks.as_deref() else { return self.local };
        Place {
            position: position.as_ref().map_or(self.local.position, |track| track.at(seconds, false).truncate()),
            rotation: rotation.as_ref().map_or(self.local.rotation, |track| turn(track.at(seconds, true))),
            ..self.local
        }
    }

    /// A body cannot change its size. So it has the first that is not zero, and is there for as long as it has one.
    fn take_scales(&mut self, track: &Track, reading: &mut Reading<'_>) -> [f64; 2] {
        let keys = || (0..track.times.len()).map(|index| (index, track.key(index).truncate()));
        let (first, scale) = keys().find(|key| key.1 != glam::DVec3::ZERO).unwrap_or_default();
        let gone = keys().skip(first).find(|key| key.1 == glam::DVec3::ZERO).map(|key| key.0);
        let is_kept = |(index, own): (usize, glam::DVec3)| {
            own.abs_diff_eq(if gone.is_some_and(|gone| index >= gone) { glam::DVec3::ZERO } else { scale }, 1e-4)
        };
        if !keys().skip(first).all(is_kept) {
            reading.warn(self.item(), "its scale is animated, and it keeps the first");
        }
        self.local.scale = scale;
        [if first == 0 { 0.0 } else { track.times[first] }, gone.map_or(f64::INFINITY, |gone| track.times[gone])]
    }
}

pub(super) fn read(container: &Container<'_>, nodes: &mut [Node], reading: &mut Reading<'_>) -> Result<(), InputError> {
    let mut seen = std::collections::HashSet::new();
    for channel in container.document.animations().flat_map(|animation| animation.channels()) {
        let (index, property) = (channel.target().node().index(), channel.target().property());
        let node = &mut nodes[index];
        if property == Property::MorphTargetWeights || !seen.insert((index, property as u8)) {
            let what = if property == Property::MorphTargetWeights {
                "the animation of its morph"
            } else {
                "a second animation of it"
            };
            reading.warn(node.item(), format_args!("{what} is not played"));
            continue;
        }
        let track = Track::read(&channel, container, reading).map_err(|error| error.in_item(node.item(), &[]))?;
        let shown = (property == Property::Scale).then(|| node.take_scales(&track, reading));
        if shown == Some([0.0, f64::INFINITY]) {
            continue;
        }
        let tracks =
            node.tracks.get_or_insert(Box::new(Tracks { position: None, rotation: None, shown: [0.0, f64::INFINITY] }));
        match shown {
            Some(shown) => tracks.shown = shown,
            None if property == Property::Rotation => tracks.rotation = Some(track),
            None => tracks.position = Some(track),
        }
    }
    Ok(())
}

impl Asset {
    /// Has the kinematic body of this `name`, whose `centre` is given, follow a `node` from one of the frames that it is `shown` in to the other.
    pub(super) fn follow(
        &self,
        node: usize,
        name: &str,
        centre: glam::DVec3,
        shown: [f64; 2],
        site: &mut Site<'_>,
    ) -> Result<(), InputError> {
        let line: Vec<&Node> =
            std::iter::successors(Some(&self.nodes[node]), |node| Some(&self.nodes[node.parent?])).collect();
        let tracks = line
            .iter()
            .filter_map(|node| node.tracks.as_deref())
            .flat_map(|tracks| tracks.position.iter().chain(&tracks.rotation));
        let end = tracks.filter_map(|track| track.times.last()).fold(0.0, |end: f64, time| end.max(*time));
        let (rate, base) = (site.scene.rate, site.pose);
        let [first, last] = [shown[0], shown[1].min(end)].map(|seconds| (seconds * rate - 1e-3).ceil() as u64);
        site.allowance.spend_triangles((last.saturating_sub(first) as usize).saturating_mul(line.len()) / 8)?;
        let pose = |frame: u64| {
            let transform = line
                .iter()
                .rev()
                .fold(DAffine3::IDENTITY, |above, node| above * node.local_at(frame as f64 / rate).transform());
            base.then(pose_of(transform)).shifted(centre)
        };
        let step = |from: Pose, to: Pose| Spatial::new(to.position - from.position, from.turn_to(to.rotation));
        let (mut start, mut from) = (first, pose(first));
        while start < last {
            let (mut end, mut to) = (start + 1, pose(start + 1));
            let steady = step(from, to);
            // A move takes the shortest turn, so it must stay well under half of one.
            while end < last && steady.angular.length() * ((end - start) as f64) < 1.0 {
                let next = pose(end + 1);
                if (step(to, next) - steady).speed(1.0) > STEADY {
                    break;
                }
                (end, to) = (end + 1, next);
            }
            if step(from, to).speed(1.0) > 1e-12 {
                let Pose { position, rotation } = to.shifted(-centre);
                let action = Action {
                    duration: Some((end - start) as f64 / rate),
                    ..Action::move_to(Target::pose(position, rotation))
                };
                site.at(start as f64 / rate, CommandKind::Act(site.name(name), Box::new(action)))?;
            }
            (start, from) = (end, to);
        }
        Ok(())
    }

    /// Where a `node` is after this many `seconds`.
    pub(super) fn pose_at(&self, node: usize, seconds: f64) -> Pose {
        let line = std::iter::successors(Some(&self.nodes[node]), |node| Some(&self.nodes[node.parent?]));
        pose_of(line.fold(DAffine3::IDENTITY, |below, node| node.local_at(seconds).transform() * below))
    }
}
