//! A quantity against time, in bounded memory and with its peaks.

/// Between half this many and this many are kept, so a long run has at least one for each pixel.
const MOST_BUCKETS: u64 = 2048;

/// A frame, and the value in it.
pub(super) type Point = (u64, f64);

/// The four points that a stretch of frames needs to be drawn as it would be whole.
#[derive(Clone, Copy)]
struct Bucket {
    first: Point,
    least: Point,
    most: Point,
    last: Point,
}

#[derive(Default)]
pub(super) struct Series {
    buckets: Vec<Bucket>,
    /// A bucket spans two to this power of frames.
    scale: u32,
}

impl Series {
    /// Frames come in order, and may be skipped.
    pub fn add(&mut self, frame: u64, value: f64) {
        if !value.is_finite() {
            return;
        }
        let point = (frame, value);
        self.merge(Bucket { first: point, least: point, most: point, last: point });
        while self.buckets.len() as u64 > MOST_BUCKETS {
            self.scale += 1;
            std::mem::take(&mut self.buckets).into_iter().for_each(|bucket| self.merge(bucket));
        }
    }

    fn merge(&mut self, next: Bucket) {
        match self.buckets.last_mut() {
            Some(bucket) if bucket.first.0 >> self.scale == next.first.0 >> self.scale => {
                bucket.least = if next.least.1 < bucket.least.1 { next.least } else { bucket.least };
                bucket.most = if next.most.1 > bucket.most.1 { next.most } else { bucket.most };
                bucket.last = next.last;
            }
            _ => self.buckets.push(next),
        }
    }

    /// The greatest value, or zero.
    pub fn peak(&self) -> f64 {
        self.buckets.iter().map(|bucket| bucket.most.1).fold(0.0, f64::max)
    }

    /// The points of each unbroken run of frames.
    pub fn runs(&self) -> impl Iterator<Item = Vec<Point>> {
        self.buckets.chunk_by(|bucket, next| bucket.last.0 + 1 == next.first.0).map(|buckets| {
            let mut points: Vec<Point> =
                buckets.iter().flat_map(|bucket| [bucket.first, bucket.least, bucket.most, bucket.last]).collect();
            points.sort_by_key(|point| point.0);
            points.dedup_by_key(|point| point.0);
            points
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_stays_small_and_keeps_its_peaks_and_its_gap() {
        let mut series = Series::default();
        for frame in (1..400_000).chain(600_000..=1_000_000) {
            series.add(frame, [(123_457, 9.0), (765_431, 0.5)].iter().find(|it| it.0 == frame).map_or(1.0, |it| it.1));
        }
        let runs: Vec<_> = series.runs().collect();
        assert!(series.buckets.len() as u64 <= MOST_BUCKETS);
        let ends: Vec<_> = runs.iter().map(|run| (run[0].0, run[run.len() - 1].0)).collect();
        assert_eq!(ends, [(1, 399_999), (600_000, 1_000_000)]);
        assert!(runs[0].contains(&(123_457, 9.0)) && runs[1].contains(&(765_431, 0.5)));
    }
}
