//! The three engines' errors against closed forms.

mod balls;
mod rig;
mod sliding;
mod stacks;
mod sticking;

use stiction_benchmarks::Result;

use crate::engine::Engine;
use crate::markdown::{self, number};
use rig::Friction;

/// One quantity, what mechanics says that it is, and how to find it in an engine.
struct Case {
    name: String,
    formula: &'static str,
    expected: Expected,
    measure: Box<dyn Fn(Engine) -> Result<f64>>,
}

enum Expected {
    /// A value and its unit. The error is a share of it.
    Value(f64, &'static str),
    /// A distance of zero. The error is the distance.
    NoMovement,
}

pub fn report() -> Result<()> {
    let one = Friction { at_rest: 0.5, sliding: 0.5 };
    markdown::heading("Friction accuracy")?;
    markdown::paragraph(&format!(
        "Each engine's error against a closed form, at 60 frames a second. Sleeping is off in all three, since it \
         would hide both creep and slow slip. The peers otherwise have their default settings. A threshold is found \
         by bisection, and reads up to 0.02% high. There is one coefficient, μ = {}, so every engine can model \
         these cases.",
        one.sliding,
    ))?;
    table([
        sliding::stopping_distance(one, 0.0),
        sliding::stopping_distance(one, 45.0),
        sliding::sideways_drift(one),
        sliding::down_a_slope(one),
        sliding::spinning_plate(one),
        sticking::slip_angle(one),
        sticking::breakaway_force(one),
        sticking::creep(one),
        balls::rolling_speed(one),
        balls::down_a_slope(one),
        stacks::riding(one),
        stacks::pulled_from_under(one),
        stacks::heavy_on_light_stopping(one),
        stacks::heavy_on_light_sinking(one),
    ])?;
    markdown::paragraph(
        "Rigid bodies leave the pressure under the spinning plate open. The closed form takes it as even, as Stiction \
         does. An engine that puts the load on the corners differs from it by that choice, and not by a fault.",
    )?;

    let two = Friction { at_rest: 0.6, sliding: 0.4 };
    markdown::paragraph(&format!(
        "The next cases need two coefficients, μs = {} and μk = {}. The peers have only one and are given μk, so \
         their errors show a missing feature, and not a poor solver. Given μs, they would get the thresholds right \
         and the sliding wrong.",
        two.at_rest, two.sliding,
    ))?;
    table([
        sticking::slip_angle(two),
        sticking::breakaway_force(two),
        sliding::stopping_distance(two, 0.0),
        sliding::down_a_slope(two),
    ])
}

fn table(cases: impl IntoIterator<Item = Case>) -> Result<()> {
    markdown::table(["Case", "Closed form", "Expected"].into_iter().chain(Engine::ALL.map(Engine::name)))?;
    for Case { name, formula, expected, measure } in cases {
        let mut cells = vec![name, formula.to_owned()];
        cells.push(match expected {
            Expected::Value(value, unit) => format!("{}{unit}", number(value)),
            Expected::NoMovement => "0".to_owned(),
        });
        for engine in Engine::ALL {
            let measured = measure(engine)?;
            cells.push(match expected {
                // Adding zero turns -0.00 into 0.00.
                Expected::Value(value, _) => format!("{:+.2}%", (1e4 * (measured / value - 1.0)).round() / 100.0 + 0.0),
                Expected::NoMovement => format!("{:.3} mm", 1e3 * measured.abs()),
            });
        }
        markdown::row(cells)?;
    }
    Ok(())
}
