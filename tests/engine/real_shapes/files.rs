//! OBJ and STL files, and who may name them.

use stiction::{Command, Mesh};
use tempfile::TempDir;

use super::*;
use crate::fixture::*;

/// A cube of 100 units, in quads, with what a modelling program adds.
const CUBE: &str = "# a cube\nmtllib missing.mtl\no cube\nv 0 0 0\nv 100 0 0\nv 100 100 0\nv 0 100 0\nv 0 0 100 1 1 1\n\
    v 100 0 100\nv 100 100 100\nv 0 100 100 # the last\nvt 0\nvn 0 0 1\nusemtl\nf 4/1/1 3/1/1 2/1/1 1/1/1\nf 5//1 6//1 7//1 8//1\n\
    g sides\nf 1 2 \\\n6 5\nf 2 3 7 6\nf -6 -5 -1 -2\nf 4 1 5 8\nl 1 2\n";

const SQUARE: [[[f32; 3]; 3]; 2] =
    [[[-4.0, 0.0, -4.0], [-4.0, 0.0, 4.0], [4.0, 0.0, 4.0]], [[-4.0, 0.0, -4.0], [4.0, 0.0, 4.0], [4.0, 0.0, -4.0]]];

/// Its header starts as a text file's does, which many programs' do.
fn binary(count: u32, triangles: &[[[f32; 3]; 3]]) -> Vec<u8> {
    let mut bytes = format!("{:80}", "solid square\n").into_bytes();
    bytes.extend(count.to_le_bytes());
    for corners in triangles {
        bytes.extend(
            [0; 12].into_iter().chain(corners.iter().flatten().flat_map(|number| number.to_le_bytes())).chain([0; 2]),
        );
    }
    bytes
}

/// A solid with no name for each triangle.
fn ascii() -> String {
    let solid = |corners: [[f32; 3]; 3]| {
        let vertices = corners.map(|[x, y, z]| format!("  vertex {x:e} {y:e} {z:e}\n")).concat();
        format!("solid\nfacet normal nan nan nan\n outer loop\n{vertices} endloop\nendfacet\nendsolid\n")
    };
    SQUARE.map(solid).concat()
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn read(name: &str, bytes: &[u8]) -> Result<Mesh, stiction::Error> {
    Mesh::read(folder(&[(name, bytes)]).path().join(name), 1.0)
}

/// The sum of its triangles' areas, each along its normal, and of their sizes.
fn area(mesh: &Mesh) -> (DVec3, f64) {
    let areas = mesh.triangles().iter().map(|triangle| {
        let [first, second, third] = triangle.map(|corner| mesh.vertices()[corner as usize]);
        (second - first).cross(third - first) / 2.0
    });
    (areas.clone().sum(), areas.map(DVec3::length).sum())
}

fn encodings(text: &str) -> [Vec<u8>; 4] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into(), text.replace("\\\n", "").replace('\n', "\r").into(), windows.into(), wide]
}

#[test]
fn obj_files_are_read_in_any_encoding_and_welded() {
    for bytes in encodings(CUBE) {
        let mesh = read("cube.OBJ", &bytes).unwrap();
        assert_eq!((mesh.vertices().len(), mesh.triangles().len(), area(&mesh)), (8, 12, (DVec3::ZERO, 6e4)));
    }
}

#[test]
fn a_concave_face_keeps_its_notch_and_its_front() {
    let corners = "v 2 0 1\nv 1 0 1\nv 1 0 2\nv 0 0 2\nv 0 0 0\nv 2 0 0\n";
    for (face, up) in [("f 1 2 3 4 5 6", -3.0), ("f 6 5 4 3 2 1", 3.0)] {
        assert_eq!(area(&read("ell.obj", format!("{corners}{face}").as_bytes()).unwrap()), (DVec3::Y * up, 3.0));
    }
}

#[test]
fn stl_files_are_read_as_binary_or_text_and_welded() {
    for bytes in encodings(&ascii()).into_iter().chain([ascii().to_uppercase().into(), binary(2, &SQUARE)]) {
        let mesh = read("square.stl", &bytes).unwrap();
        assert_eq!((mesh.vertices().len(), area(&mesh)), (4, (DVec3::Y * 64.0, 64.0)));
    }
}

#[test]
fn a_hull_is_read_from_vertices_alone() {
    let folder = folder(&[("cloud.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 0.1 0.1 0.1\n")]);
    assert_near!(Shape::from(Hull::read(folder.path().join("cloud.obj"), 4.0).unwrap()).centre(), DVec3::ONE, 1e-12);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let cases: [(&str, &[u8], &str); 11] = [
        ("a.ply", b"ply", "must be an OBJ, STL or glTF file"),
        ("a.obj", b"", "has no vertices"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0", "has no triangles"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "has no area"),
        ("a.obj", b"v 0 0 0\nf 1 2 -7", "a face names a vertex that the file does not have"),
        ("a.obj", b"v 0,5 0 0", "a vertex is not three numbers"),
        ("a.obj", b"v nan 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\nf 1 2 4 3", "must be a finite number"),
        ("a.stl", b"<html>", "does not start with \"solid\""),
        ("a.stl", &ascii().into_bytes()[..90], "is cut short"),
        ("a.stl", &binary(u32::MAX, &SQUARE), "cut short of the 4294967295 triangles"),
        ("a.stl", &binary(1, &[[[f32::NAN; 3]; 3]]), "must be a finite number"),
    ];
    for (name, bytes, cause) in cases {
        let error = read(name, bytes).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(cause), "{error:?} should have {cause:?}");
    }
    let folder = folder(&[]);
    let huge = folder.path().join("huge.stl");
    assert!(Mesh::read(&huge, 1.0).unwrap_err().to_string().contains("cannot be read"));
    std::fs::File::create(&huge).unwrap().set_len(129 << 20).unwrap();
    assert!(Mesh::read(&huge, 1.0).unwrap_err().to_string().contains("over the limit of 128 MiB"));
}

#[test]
fn a_file_with_any_one_byte_wrong_or_cut_short_anywhere_does_not_panic() {
    for (name, whole) in [("a.obj", CUBE.into()), ("a.stl", ascii().into_bytes()), ("a.stl", binary(2, &SQUARE))] {
        let changed = |place: usize, byte: u8| [&whole[..place], &[byte], &whole[place + 1..]].concat();
        let spoilt =
            (0..whole.len()).flat_map(|place| [whole[..place].to_vec(), changed(place, b'-'), changed(place, 0xff)]);
        assert!(spoilt.filter(|bytes| read(name, bytes).is_err()).count() > whole.len() / 2);
    }
}

const SCENE: &str = "[[bodies]]\nname = 'floor'\nshape.mesh.file = 'square.stl'\n\
    [[bodies]]\nname = 'cube'\nshape.hull = { file = 'cube.obj', scale = 0.01 }\nmass = 2\nposition = [0, 0.1, 0]\n";

#[test]
fn a_scene_names_files_beside_it_and_is_saved_without_them() {
    let folder =
        folder(&[("scene.toml", SCENE.as_bytes()), ("cube.obj", CUBE.as_bytes()), ("square.stl", &binary(2, &SQUARE))]);
    let world = World::new(Scene::load(folder.path().join("scene.toml")).unwrap());
    drop(folder);
    let frame = World::restored(&world.snapshot(), 1).run(1.0);
    assert_near!(frame.get("cube").centre(), DVec3::splat(0.5), 1e-6);
    assert_near!(frame.load("cube", "floor"), WEIGHT, 1e-6);
}

#[test]
fn text_that_came_from_no_file_cannot_name_one() {
    let folder =
        folder(&[("scene.toml", SCENE.as_bytes()), ("cube.obj", CUBE.as_bytes()), ("square.stl", &binary(2, &SQUARE))]);
    let mut file = SceneFile::read(folder.path().join("scene.toml")).unwrap();
    file.scene().unwrap();
    let body = serde_json::json!({ "shape": { "hull": { "file": folder.path().join("cube.obj") } } });
    let text = format!("{{ \"bodies\": [{body}] }}");
    file.set("bodies.floor.shape.mesh.file", "cube.obj").unwrap();
    for refused in [
        Body::from_json(&body.to_string()).map(drop),
        Command::from_json(&format!("{{ \"add\": {body} }}")).map(drop),
        SceneFile::parse("sent", &*text).unwrap().scene().map(drop),
        SceneFile::from_bytes("sent", text.into()).unwrap().scene().map(drop),
        file.scene().map(drop),
    ] {
        assert!(refused.unwrap_err().to_string().contains("only a scene that is read from a file can name another"));
    }
}

/// A closed surface with an area of `3 + √3`, over two.
const TETRAHEDRON: [[[f32; 3]; 3]; 4] = [
    [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]],
    [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]],
    [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
];

fn facets(triangles: &[[[f32; 3]; 3]], offset: f64, scale: f64) -> String {
    let vertex = |corner: [f32; 3]| corner.map(|part| format!(" {}", offset + scale * f64::from(part))).concat();
    let facet = |corners: &[[f32; 3]; 3]| {
        format!(
            "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n",
            corners.map(|corner| format!("vertex{}\n", vertex(corner))).concat()
        )
    };
    format!("solid a\n{}", triangles.iter().map(facet).collect::<String>())
}

#[test]
fn an_stl_file_with_an_exporters_quirk_gives_the_whole_model() {
    let endings = ["", "endsolid\r\n\x1a", "endsolid\n\0", "end solid\n", "endsolid\nx\0 \n"];
    let texts = endings.map(|ending| (facets(&TETRAHEDRON, 0.0, 1.0) + ending).into_bytes());
    let named = facets(&TETRAHEDRON, 0.0, 1.0).replace("solid a", "solid a\0\0");
    let padded = [binary(4, &TETRAHEDRON), vec![0; 120]].concat();
    for bytes in texts.into_iter().chain([binary(0, &TETRAHEDRON), binary(2, &TETRAHEDRON), padded, named.into()]) {
        assert_near!(area(&read("a.stl", &bytes).unwrap()).1, (3.0 + 3_f64.sqrt()) / 2.0, 1e-12);
    }
    let far = read("a.stl", (facets(&TETRAHEDRON, 5.4e6, 0.1) + "endsolid").as_bytes()).unwrap();
    assert_near!(area(&far).1, (3.0 + 3_f64.sqrt()) / 200.0, 1e-8);
}

#[test]
fn an_stl_file_that_may_be_only_part_of_its_model_is_refused() {
    let open = &TETRAHEDRON[..3];
    for (bytes, cause) in [
        (facets(open, 0.0, 1.0).into(), "is cut short"),
        (binary(2, open), "counts 2 triangles"),
        (binary(0, open), "counts 0 triangles"),
    ] {
        assert!(read("a.stl", &bytes).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_windows_path_at_the_end_of_a_comment_or_a_name_swallows_no_line() {
    let text = "# from C:\\models\\\nv 0 0 0\ng C:\\parts\\\nv 2 0 0 # C:\\\nv 0 0 2\nv 9 9 9\n# C:\\maps\\\nf 1 3 2\n";
    assert_eq!(area(&read("a.obj", text.as_bytes()).unwrap()), (DVec3::Y * 2.0, 2.0));
}

#[test]
fn a_model_with_too_many_corners_gives_a_hull_of_nearly_its_volume() {
    let point = |place: u32| {
        let (height, angle) = (f64::from(place) / 15_000.0 - 1.0, 2.399_963 * f64::from(place));
        let radius = (1.0 - height * height).sqrt();
        format!("v {} {} {}\n", radius * angle.cos(), 0.1 * height, radius * angle.sin())
    };
    let folder = folder(&[("lens.obj", (0..=30_000).map(point).collect::<String>().as_bytes())]);
    let hull = Hull::read(folder.path().join("lens.obj"), 1.0).unwrap();
    let volumes = hull.triangles().iter().map(|triangle| {
        let [first, second, third] = triangle.map(|corner| hull.vertices()[corner as usize]);
        first.dot(second.cross(third)) / 6.0
    });
    assert_near!(volumes.sum::<f64>() / (0.4 / 3.0 * std::f64::consts::PI), 1.0, 0.01);
}

#[test]
fn a_size_in_millimetres_and_a_windows_path_get_hints() {
    let folder = folder(&[("cube.obj", CUBE.as_bytes())]);
    let file = |hull: &str| {
        SceneFile::parse("a.toml", format!("[[bodies]]\nshape.hull = {{ {hull} }}"))
            .map(|file| file.in_folder(folder.path()))
    };
    for (hull, hints) in [("file = 'cube.obj'", 1), ("file = 'cube.obj', scale = 1", 0)] {
        let file = file(hull).unwrap();
        file.scene().unwrap();
        assert_eq!(file.hints().iter().filter(|hint| hint.contains("100 m across")).count(), hints);
    }
    for hull in [r#"file = "C:\Users\cube.obj""#, r#"file = "models\table.obj""#] {
        assert!(file(hull).and_then(|file| file.scene()).unwrap_err().to_string().contains("path with /"), "{hull}");
    }
}

/// The syntax error at the end would be found first if the whole text were parsed.
#[test]
fn a_large_scene_past_a_limit_is_refused_before_it_is_parsed() {
    let toml = "[[bodies]]\nname = 'a' # it's [a]\n[bodies.shape]\nsphere = 1\n";
    let cases = [
        (
            format!("{toml}{}", "[[links]]\nkind = 'ball'\nbodies = ['a']\n".repeat(40_000)),
            "link 129: bodies: a dynamic",
        ),
        (format!("links = [{}]\n{toml}", "{ kind = 'ball', bodies = ['a'] },\n".repeat(40_000)), "link 129"),
        (format!(r#"{{"bodies": [{{"name": "a"}}], "links": [{}"#, r#"{"bodies": ["a"]},"#.repeat(80_000)), "link 129"),
        (format!(r#"{{"bodies": [{}"#, "{},".repeat(1_000_001)), "bodies: has more than the limit of 1000000"),
        (format!("[[bodies]]\nshape.mesh.triangles = [{}", "[],".repeat(1_000_001)), "triangles: has more than"),
    ];
    for (text, cause) in cases {
        let error = SceneFile::parse("large", text + "\n[[end]]\n= =").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let hooks = "[[links]]\nkind = 'ball'\nbodies = ['a']\n".repeat(40_000);
    SceneFile::parse("large", toml.replace("name =", "kind = 'fixed'\nname =") + &hooks).unwrap();
}
