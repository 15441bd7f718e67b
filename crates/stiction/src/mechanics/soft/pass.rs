//! One pass of relaxation on a soft patch: its normal load, then its rolling resistance, then its friction.

use glam::{Mat3A, Vec2, Vec3A, Vec3Swizzles, Vec4};

use super::{Corners, Groups, NO_CORNER, Response, SoftPatch};
use crate::mechanics::friction::resist_rolling;
use crate::mechanics::normal::{self, Limit, Limits};
use crate::mechanics::rough::Rough;
use crate::mechanics::surface::FrictionLaw;

impl SoftPatch {
    /// One pass, for an upper body at `velocity` that has `moved` in the `elapsed` seconds. `rate` is substeps a
    /// second. Returns the change in the impulse on that body.
    #[inline]
    pub fn relax(&mut self, velocity: Rough, moved: Rough, elapsed: f32, rate: f32) -> Option<Rough> {
        let (before, rolled) = (self.impulse, self.rolling());
        let relative = self.relative(velocity, self.lower.rough(), 1.0);
        let moved = self.relative(moved, self.lower_shift.rough(), elapsed).normal;

        let sinking = self.compliance * before.normal;
        let allow = |corners: &Corners| self.allowances(corners, moved, sinking, rate);
        let allowances = (allow(&self.corners), self.more_corners().map_or(Corners::NONE.gaps, allow));
        if !self.is_loaded() && self.slack(allowances, relative.normal) >= 0.0 {
            return None;
        }

        let Response { cross, normal, .. } = self.response;
        let closing = relative.normal - normal * before.normal;
        self.impulse.normal = if self.gap_after(moved) <= 0.0 && !self.is_rigid {
            self.press(allowances, &(normal + self.compliance), closing)
        } else {
            self.press(allowances, &normal, closing)
        };
        let pressed = self.impulse.normal - before.normal;
        let mut tilted = pressed;
        // A spring's load dies away without ever being zero, and would end in underflow.
        if self.impulse.normal.x * normal.x_axis.x <= 1e-10 {
            (self.impulse, self.sticks) = (Groups::default(), false);
            if let Some(extras) = &mut self.extras {
                extras.rolling = Vec2::ZERO;
            }
            tilted = -before.normal - rolled.extend(0.0).zxy().to_vec3a();
        } else {
            if let Some(extras) = self.extras.as_mut().filter(|extras| extras.rolling_arm > 0.0) {
                let (turning, limit) = (relative.normal + normal * pressed, extras.rolling_arm * self.impulse.normal.x);
                let moment = resist_rolling(&normal.as_dmat3(), turning.as_dvec3(), rolled.as_dvec2(), limit.into());
                extras.rolling = moment.0.as_vec2();
                extras.rolling_sum += extras.rolling;
                tilted += (extras.rolling - rolled).extend(0.0).zxy().to_vec3a();
            }
            self.rub(relative.tangent + cross * tilted - self.response.tangent * before.tangent);
            self.sum = Groups {
                tangent: self.sum.tangent + self.impulse.tangent,
                normal: self.sum.normal + self.impulse.normal,
            };
        }
        let rubbed = self.impulse.tangent - before.tangent;
        let linear = self.axes * rubbed.with_z(tilted.x);
        Some(
            Rough { linear, angular: self.origin.cross(linear) + self.axes * tilted.yzx().with_z(rubbed.z) }
                * self.unit,
        )
    }

    /// The speed at which each corner may close.
    #[inline(always)]
    fn allowances(&self, corners: &Corners, moved: Vec3A, sinking: Vec3A, rate: f32) -> Vec4 {
        let gaps = corners.gaps + corners.along(moved);
        let mut allowances = gaps.max(Vec4::ZERO) * rate;
        if let Some(recovery) = self.extras.as_ref().and_then(|extras| extras.bed.as_ref()?.recovery) {
            allowances += gaps.min(Vec4::ZERO) * (rate * recovery);
        } else if !self.is_rigid {
            let spring = (gaps + self.skin).min(Vec4::ZERO) * (rate * self.recovery());
            // Overlap may hold up the load that there is, but not throw the bodies apart.
            allowances += spring.max(-corners.along(sinking).max(Vec4::ZERO) - self.spring_back);
        }
        if let Some(extras) = self.extras.as_ref().filter(|extras| extras.rebound > 0.0) {
            let touches = corners.gaps.cmple(Vec4::splat(self.gap + self.skin));
            allowances = Vec4::select(touches, Vec4::splat(-extras.rebound), allowances);
        }
        allowances
    }

    /// The least of [`Limit::slack`].
    #[inline(always)]
    fn slack(&self, allowances: (Vec4, Vec4), velocity: Vec3A) -> f32 {
        let first = self.corners.along(velocity) + allowances.0;
        self.more_corners().map_or(first, |more| first.min(more.along(velocity) + allowances.1)).min_element()
    }

    /// The normal impulse. Most patches in a heap bear on one corner, which needs no search.
    #[inline(always)]
    fn press(&mut self, allowances: (Vec4, Vec4), response: &Mat3A, closing: Vec3A) -> Vec3A {
        if self.more_corners().is_none() && !self.bearing.is_shared() {
            let slacks = self.corners.along(closing) + allowances.0;
            let worst = slacks.min_element();
            if worst >= 0.0 {
                return Vec3A::ZERO;
            }
            let row = self.corners.row(slacks.cmpeq(Vec4::splat(worst)).bitmask().trailing_zeros() as usize % 4);
            let opening = *response * row;
            let load = -worst / row.dot(opening);
            if (slacks + self.corners.along(opening * load)).min_element() >= 1e-4 * worst {
                return row * load;
            }
        }
        let mut limits = Limits::new();
        for (corners, allowances) in self.all_corners().zip([allowances.0, allowances.1]) {
            for lane in (0..4).take_while(|lane| corners.gaps[*lane] < NO_CORNER) {
                limits.push(Limit { row: corners.row(lane).as_dvec3(), allowance: allowances[lane].into() });
            }
        }
        normal::solve_roughly(&limits, &response.as_dmat3(), closing.as_dvec3(), &mut self.bearing).as_vec3a()
    }

    /// A step toward the friction that best stops `free`, the slip without it.
    #[inline(always)]
    fn rub(&mut self, free: Vec3A) {
        let load = if self.law == FrictionLaw::ConstantLimit { 1.0 } else { self.impulse.normal.x };
        let (ball, limit) = (self.ball(), self.sliding * load);
        let inverse = ball.transpose();
        let (mut response, slip) = (inverse * (self.response.tangent * ball), inverse * free);
        if self.arm == 0.0 {
            // A point resists no twist, so any positive value keeps that element at zero.
            response.z_axis.z = response.x_axis.x;
        }
        if let FrictionLaw::Pyramid(_) = self.law {
            let (friction, sticks) = self.law.bounded(&response.as_dmat3(), slip.as_dvec3(), limit.into(), 1e-4);
            (self.impulse.tangent, self.sticks) = (ball * friction.as_vec3a(), sticks);
            return;
        }
        let Mat3A { x_axis, y_axis, z_axis } = response;
        let cofactors = Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        let mut friction = cofactors * slip * -x_axis.dot(cofactors.x_axis).recip();
        let square = friction.length_squared();
        self.sticks = square <= limit * limit;
        if !self.sticks {
            // Scaling back alone would not oppose the slip, so a step of projected descent follows.
            let scaled = if square.is_finite() { friction * (limit / square.sqrt()) } else { Vec3A::ZERO };
            friction = (scaled - (response * scaled + slip) / (x_axis.x + y_axis.y + z_axis.z)).clamp_length_max(limit);
        }
        self.impulse.tangent = ball * friction;
    }
}
