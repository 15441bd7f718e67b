//! Runs as glTF animations.

use gltf::animation::Property;
use serde_json::json;
use stiction::{Action, Animation, Body, Frame, Scene};

use super::{asset, loaded, node, opened, shape, with};
use crate::fixture::*;

fn exported(scene: Scene, seconds: f64) -> (Vec<u8>, Vec<Frame>) {
    let (mut animation, world) = (Animation::new(&scene), World::new(scene));
    let frames: Vec<Frame> = [world.step(0)].into_iter().chain(world.watch(seconds)).collect();
    frames.iter().for_each(|frame| animation.record(frame).unwrap());
    (animation.to_glb().unwrap(), frames)
}

fn busy() -> Scene {
    let scene = ground().with(block()).action(1.0, "block", Action::impulse([2.0, 0.0, 0.0]));
    let spinning = Body::cuboid([0.2; 3]).name("die").at([5.0, 9.0, 0.0]).angular_velocity([7.0, 2.0, 1.0]);
    scene.with_later(0.5, spinning).action(1.5, "die", Action::remove())
}

#[test]
fn reading_one_back_gives_the_poses_of_the_run_and_its_comings_and_goings() {
    let (bytes, frames) = exported(busy(), 2.0);
    for (own, read) in frames[1..].iter().zip(World::new(opened("run.glb", bytes).unwrap()).watch(2.0)) {
        assert_eq!(own.bodies().len(), read.bodies().len(), "in frame {}", own.number());
        for body in own.bodies() {
            assert_near!(read.get(body.name()).position(), body.position(), 1e-5);
            assert!(read.get(body.name()).rotation().angle_between(body.rotation()) < 1e-3);
        }
    }
}

#[test]
fn a_body_has_keys_only_while_it_moves() {
    let file = gltf::Gltf::from_slice(&exported(busy(), 10.0).0).unwrap();
    let keys = |name: &str, property: Property| {
        let mut channels = file.animations().flat_map(|animation| animation.channels());
        let found =
            channels.find(|one| (one.target().node().name(), one.target().property()) == (Some(name), property));
        found.map_or(0, |channel| channel.sampler().input().count())
    };
    // It slides for v / μ g, and has a key at the start and one as it sets off.
    let frames = (1.0 / (KINETIC * GRAVITY) / FRAME).ceil() as usize;
    assert!((frames..=frames + 3).contains(&keys("block", Property::Translation)));
    assert_eq!(
        [keys("ground", Property::Translation), keys("block", Property::Scale), keys("die", Property::Scale)],
        [0, 0, 3]
    );
}

#[test]
fn a_model_keeps_its_mesh_its_material_and_its_picture() {
    let cup = |name: &str, x: f64| {
        with(node(name, [x, 0.0, 0.0], json!({"motion": {}, "collider": shape(0)})), json!({"mesh": 0}))
    };
    let mut source = asset(json!([cup("one", 0.0), cup("other", 3.0)]), json!({}));
    source["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 1});
    (source["textures"], source["images"]) =
        (json!([{}, {"source": 0}]), json!([{"uri": "data:image/png;base64,iVBORw0KGgo="}]));
    let world = World::new(loaded(&source));
    let restored = World::restored(&world.snapshot(), 1);
    let mut animation = Animation::new(&restored.wait(restored.coordinator.rules()));
    animation.record(&restored.step(0)).unwrap();
    let file = gltf::Gltf::from_slice(&animation.to_glb().unwrap()).unwrap();
    assert_eq!((file.nodes().len(), file.meshes().len(), file.images().len()), (2, 1, 1));
    let primitive = file.meshes().next().unwrap().primitives().next().unwrap();
    assert_eq!(primitive.indices().unwrap().count(), 3 * super::cup().len());
    let surface = primitive.material().pbr_metallic_roughness();
    assert_eq!(
        (surface.base_color_factor(), surface.base_color_texture().unwrap().texture().index()),
        ([1.0, 0.0, 0.0, 1.0], 0)
    );
}
