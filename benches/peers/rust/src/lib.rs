//! What the peers in Rust share: the jobs and the checksum. See ../../README.md.

mod job;

pub use job::Job;

/// Each job of mode `consume` on stdin. The version that it answers with is that of `package`.
pub fn jobs(package: &str) -> impl Iterator<Item = Job> {
    let all = std::io::stdin().lines().map(|line| Job::parse(&line.expect("stdin")));
    all.filter(move |job| match job.text("mode") {
        "consume" => true,
        "version" => {
            println!("{}", locked_version(package));
            false
        }
        mode => panic!("unknown mode: {mode}"),
    })
}

fn locked_version(package: &str) -> &'static str {
    let entry = format!("name = \"{package}\"\nversion = \"");
    let (_, rest) = include_str!("../Cargo.lock").split_once(&entry).expect("it is locked");
    rest.split_once('"').expect("a closing quote").0
}

/// One reading of a topic.
pub struct Pass {
    pub records: u64,
    count: u64,
    checksum: u64,
}

impl Pass {
    pub fn new(job: &Job) -> Self {
        Self { records: 0, count: job.number("count"), checksum: 0 }
    }

    pub fn wants_more(&self) -> bool {
        self.records < self.count
    }

    #[inline]
    pub fn record(&mut self, offset: i64, key: Option<&[u8]>, value: Option<&[u8]>) {
        let value = value.unwrap_or_default();
        self.records += 1;
        self.checksum += offset as u64
            + (key.map_or(0, <[u8]>::len) + value.len()) as u64
            + u64::from(value.last().copied().unwrap_or(0));
    }

    #[inline]
    pub fn header(&mut self, value: Option<&[u8]>) {
        self.checksum += value.map_or(0, <[u8]>::len) as u64;
    }

    pub fn answer(self) {
        println!("{} {}", self.records, self.checksum);
    }
}
