//! The keys of one property of one node.

/// It has at least one key, and their times rise.
pub(super) struct Channel<const WIDTH: usize> {
    pub times: Vec<f32>,
    pub values: Vec<[f32; WIDTH]>,
}

impl<const WIDTH: usize> Channel<WIDTH> {
    pub fn new(time: f32, value: [f32; WIDTH]) -> Self {
        Self { times: vec![time], values: vec![value] }
    }

    pub fn first(&self) -> &[f32] {
        &self.values[0]
    }

    pub fn last(&self) -> [f32; WIDTH] {
        self.values[self.values.len() - 1]
    }

    /// Adds a key if the `value` has changed since the frame `before`, and one to end any stillness. Returns the bytes that they take.
    pub fn add(&mut self, before: f32, time: f32, value: [f32; WIDTH]) -> usize {
        let (count, last) = (self.times.len(), self.last());
        if value != last {
            let keys = (self.times[count - 1] < before).then_some((before, last)).into_iter().chain([(time, value)]);
            keys.for_each(|(time, value)| {
                self.times.push(time);
                self.values.push(value);
            });
        }
        (self.times.len() - count) * size_of::<(f32, [f32; WIDTH])>()
    }
}

impl Channel<3> {
    /// The scale of a body that `came` and perhaps `went`.
    pub fn of_presence(came: f32, went: Option<f32>) -> Self {
        let keys =
            (came > 0.0).then_some((0.0, 0.0)).into_iter().chain([(came, 1.0)]).chain(went.map(|went| (went, 0.0)));
        let (times, values) = keys.map(|(time, scale)| (time, [scale; 3])).unzip();
        Self { times, values }
    }
}
