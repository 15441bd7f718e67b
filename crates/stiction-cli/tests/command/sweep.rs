//! `stiction sweep`.

use crate::fixture::{GRAVITY, Saved, assert_has, assert_near, printed, refusal};

const SWEEP: [&str; 4] = ["sweep", "1-impulse", "--body", "box"];

#[test]
fn every_combination_slides_as_far_as_friction_allows() {
    let csv = printed(&[&SWEEP[..], &["--vary", "push=2..4:3", "--vary", "kinetic=0.2,0.4", "--csv"]].concat());
    let mut lines = csv.lines();
    assert_eq!(lines.next(), Some("push,kinetic,body,x,y,z,moved,turned,speed,state"));
    for (push, kinetic) in [2.0_f64, 3.0, 4.0].into_iter().flat_map(|push| [(push, 0.2), (push, 0.4)]) {
        let cells: Vec<&str> = lines.next().unwrap().split(',').collect();
        assert_eq!(cells[..2], [push.to_string(), kinetic.to_string()]);
        // v² / 2 μ g, for a box of 2 kg.
        assert_near(cells[6].parse().unwrap(), (push / 2.0).powi(2) / (2.0 * kinetic * GRAVITY), 1e-3);
    }
    assert_eq!(lines.next(), None);
}

#[test]
fn a_plot_has_a_curve_for_each_other_value() {
    let plot = Saved::new("plot.svg", "");
    let varied = ["--vary", "push=2,4", "--vary", "world.gravity=[0,-5,0],[0,-9,0]", "--plot", plot.path()];
    assert_has(&printed(&[&SWEEP[..], &varied].concat()), "moved (m)");
    assert_has(&plot.text(), "box world.gravity=[0,-9,0]");
}

#[test]
fn a_slip_is_refused_by_name() {
    for (varied, cause) in [
        (&["--vary", "push=1..2"][..], "FROM..TO:COUNT"),
        (&["--vary", "push=1,,2"], "empty value"),
        (&["--vary", "psuh=1,2"], "psuh"),
        (&["--vary", "push=1", "--vary", "push=2"], "twice"),
        (&["--vary", "push=1..2:200", "--vary", "kinetic=0..0.1:200"], "over 10000 runs"),
        (&["--vary", "push=1", "--body", "nobody"], "nobody"),
    ] {
        assert_has(&refusal(&[&SWEEP[..], varied].concat()), cause);
    }
}
