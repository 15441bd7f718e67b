//! The collisions and the visuals of a URDF file's links, and the files that they name.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use urdf_rs::Geometry;

use crate::error::InputError;
use crate::mechanics::pose::Pose;
use crate::scene::look::{Figure, Paint, Skin};
use crate::scene::model::collider::{Collider, Faces, Form};
use crate::scene::model::reading::{Reading, in_named};
use crate::scene::shape::formats;

pub(super) fn pose_of(origin: &urdf_rs::Pose) -> Pose {
    let [roll, pitch, yaw] = origin.rpy.0;
    Pose { position: origin.xyz.0.into(), rotation: DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll) }
}

/// Where the file of this `name` is. A package is looked for in the robot's `folder` and in each above, by its name and then as that folder itself.
fn find(name: &str, folder: &Path) -> PathBuf {
    let name = name.trim().replace('\\', "/");
    let Some(whole) = ["package://", "model://"].into_iter().find_map(|scheme| name.strip_prefix(scheme)) else {
        return folder.join(name.strip_prefix("file://").unwrap_or(&name));
    };
    let (whole, here) = (whole.trim_start_matches('/'), std::path::absolute(folder.join(".")).unwrap_or_default());
    let inner = whole.split_once('/').map_or(whole, |parts| parts.1);
    let places = here.ancestors().flat_map(|above| [above.join(whole), above.join(inner)]);
    places.into_iter().find(|path| path.is_file()).unwrap_or_else(|| folder.join(whole))
}

fn is_readable(geometry: &Geometry) -> bool {
    !matches!(geometry, Geometry::Mesh { filename, .. } if !["obj", "stl", "gltf", "glb"].contains(&formats::ending(Path::new(filename.trim())).as_str()))
}

pub(super) struct Geometries<'a> {
    /// Each material's, by its name.
    colours: HashMap<&'a str, [f64; 4]>,
    meshes: HashMap<String, Result<Arc<Faces>, InputError>>,
    skins: HashMap<String, Option<Arc<Skin>>>,
    paints: HashMap<String, Arc<Paint>>,
}

impl<'a> Geometries<'a> {
    pub fn new(robot: &'a urdf_rs::Robot) -> Self {
        let inline = robot.links.iter().flat_map(|link| &link.visual).filter_map(|visual| visual.material.as_ref());
        let colours = inline
            .chain(&robot.materials)
            .filter_map(|material| Some((material.name.as_str(), material.color.as_ref()?.rgba.0)));
        Self { colours: colours.collect(), meshes: HashMap::new(), skins: HashMap::new(), paints: HashMap::new() }
    }

    /// With its transform from a link's `frame` at this `origin`.
    fn form(
        &mut self,
        geometry: &Geometry,
        frame: Pose,
        origin: &urdf_rs::Pose,
        reading: &mut Reading<'_>,
    ) -> Result<(Form, DAffine3), InputError> {
        let (along_z, Pose { position, rotation }) =
            (DAffine3::from_rotation_x(FRAC_PI_2), frame.then(pose_of(origin)));
        let (form, own) = match *geometry {
            Geometry::Box { size } => (Form::Cuboid(size.0.into()), DAffine3::IDENTITY),
            Geometry::Sphere { radius } => (Form::Sphere(radius), DAffine3::IDENTITY),
            Geometry::Cylinder { radius, length } => (Form::Cylinder { height: length, radii: [radius; 2] }, along_z),
            Geometry::Capsule { radius, length } => (Form::Capsule { height: length, radii: [radius; 2] }, along_z),
            Geometry::Mesh { ref filename, scale } => {
                let load = || {
                    let path = find(filename, reading.folder_for(filename)?);
                    let soup = formats::read(&path, 1.0).map_err(|error| in_named(&path, &error))?;
                    reading.allowance.spend_triangles(soup.triangles.len())?;
                    reading.files.push(path);
                    Ok(Faces::new(soup))
                };
                let faces = self.meshes.entry(filename.clone()).or_insert_with(load).clone()?;
                let is_hull = faces.soup.triangles.is_empty();
                (
                    Form::Triangles { faces, is_hull },
                    DAffine3::from_scale(scale.map_or(DVec3::ONE, |scale| scale.0.into())),
                )
            }
        };
        let transform = DAffine3::from_rotation_translation(rotation, position) * own;
        let is_sound = match form {
            Form::Cuboid(edges) => edges.cmpge(DVec3::ZERO).all() && edges.is_finite(),
            Form::Sphere(radius) => (0.0..1e9).contains(&radius),
            Form::Cylinder { height, radii } | Form::Capsule { height, radii } => {
                [height, radii[0]].iter().all(|size| (0.0..1e9).contains(size))
            }
            _ => true,
        };
        if is_sound && transform.is_finite() {
            Ok((form, transform))
        } else {
            Err(super::invalid("a size or an origin is negative or not finite"))
        }
    }

    fn paint(&mut self, material: Option<&urdf_rs::Material>) -> Option<Arc<Paint>> {
        let material = material?;
        let colour = material
            .color
            .as_ref()
            .map(|colour| colour.rgba.0)
            .or_else(|| self.colours.get(material.name.as_str()).copied())?;
        // URDF's colours are those of a screen, and glTF's are linear.
        let linear = [0, 1, 2, 3].map(|part| if part < 3 { colour[part].powf(2.2) } else { colour[part] });
        let paint = self
            .paints
            .entry(format!("{}{colour:?}", material.name))
            .or_insert_with(|| Arc::new(Paint::plain(&material.name, linear)));
        Some(paint.clone())
    }

    fn figure(
        &mut self,
        key: String,
        (form, transform): &(Form, DAffine3),
        paint: Option<Arc<Paint>>,
        reading: &mut Reading<'_>,
    ) -> Result<Option<Figure>, InputError> {
        let key = format!("{key}{:?}", paint.as_ref().map(Arc::as_ptr));
        if !self.skins.contains_key(&key) {
            let triangles = form.triangles();
            reading.allowance.spend_triangles(triangles.len())?;
            self.skins.insert(key.clone(), Skin::of(&triangles, paint).map(Arc::new));
        }
        Ok(self.skins[&key].clone().map(|skin| Figure::new(vec![skin], *transform)))
    }

    /// Those of a `link` that lies at this `frame` on its body. If it has no visual that can be read, it is drawn as its collisions.
    pub fn of(
        &mut self,
        link: &urdf_rs::Link,
        frame: Pose,
        item: &str,
        reading: &mut Reading<'_>,
    ) -> Result<(Vec<Collider>, Vec<Figure>), InputError> {
        let (mut colliders, mut figures, mut plain) = (Vec::new(), Vec::new(), Vec::new());
        for collision in &link.collision {
            if let Geometry::Mesh { filename, .. } = &collision.geometry
                && !is_readable(&collision.geometry)
            {
                reading.warn(
                    item,
                    format_args!("its collision {filename:?} is left out, as only OBJ, STL and glTF are read"),
                );
                continue;
            }
            let (form, transform) = self.form(&collision.geometry, frame, &collision.origin, reading)?;
            plain.push((format!("{:?}", collision.geometry), (form.clone(), transform)));
            colliders.push(Collider { item: item.to_owned(), form, transform, finish: Default::default() });
        }
        for visual in &link.visual {
            if visual.material.as_ref().is_some_and(|material| material.texture.is_some()) {
                reading.warn(item, "its visual's texture is left out");
            }
            let paint = self.paint(visual.material.as_ref());
            match self.form(&visual.geometry, frame, &visual.origin, reading) {
                Ok(placed) => figures.extend(self.figure(format!("{:?}", visual.geometry), &placed, paint, reading)?),
                Err(error) => reading.warn(item, format_args!("a visual is left out: {error}")),
            }
        }
        if figures.is_empty() {
            let paint = self.paint(link.visual.first().and_then(|visual| visual.material.as_ref()));
            for (key, placed) in plain {
                figures.extend(self.figure(key, &placed, paint.clone(), reading)?);
            }
        }
        Ok((colliders, figures))
    }
}
