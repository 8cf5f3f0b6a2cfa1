//! `klamm doctor`. `facts` looks and `checks` judges, and neither changes anything.

mod checks;
mod facts;
mod finding;
mod report;
mod size;

use std::path::{self, PathBuf};

use anyhow::{Result, bail};

#[cfg(feature = "_internals")]
pub use self::facts::internals;
use self::facts::{Client, Cluster, Host, Local, Process, Root};
use self::finding::counted;
use self::report::Report;
use self::size::Size;
use crate::args::ClientArgs;
use crate::exit::Usage;
use crate::output::{self, printable_json};

const EXAMPLES: &str = "Examples:
  klamm doctor
  klamm doctor -b localhost:9092
  klamm doctor -X linger.ms=0 --profile throughput --json

It checks this host and its brokers, and with -b the cluster and its groups too.";

#[derive(Debug, clap::Args)]
#[command(args_override_self = true, after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Check only this broker process [default: every broker on this host]
    #[arg(long)]
    pid: Option<u32>,
    /// Check this log folder; may repeat [default: those of the brokers on this host]
    #[arg(long = "log-dir", value_name = "DIR")]
    log_dirs: Vec<PathBuf>,
    /// Where the host's files, with /proc and /sys, are mounted
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// Each broker's page cache, to set lags against [default: this host's, or 8GiB elsewhere]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    page_cache: Option<Size>,
    /// Exit with 1 if there is anything to change
    #[arg(long)]
    strict: bool,
    /// Print one JSON document in place of the tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(super) client: ClientArgs,
}

pub(super) async fn run(args: Args) -> Result<()> {
    let client = Client::read(&args.client.properties(&Client::DEFAULTS)?)?;
    let mut local = args.local()?;
    let mut cluster = match &client.builder {
        Some(builder) => Some(Cluster::read(builder).await),
        None => None,
    };
    if let (Ok(local), Some(Ok(cluster))) = (&mut local, &mut cluster) {
        local.meet(cluster);
    }

    let mut sections = checks::local(&local);
    sections.extend(checks::cluster(cluster.as_ref(), args.page_cache));
    sections.push(checks::client(&client, cluster.as_ref().and_then(|it| it.as_ref().ok())));
    let report = Report(sections);
    let printed = output::print(match args.json {
        true => printable_json(&report.json()) + "\n",
        false => report.to_string(),
    });
    cluster.transpose()?;
    let warnings = report.count("warn");
    if args.strict && warnings > 0 {
        bail!("{} to change", counted(warnings, "thing"));
    }
    Ok(printed?)
}

impl Args {
    /// What a flag names has to be there. Whatever else is missing becomes a finding.
    fn local(&self) -> Result<facts::Fact<Local>> {
        if !self.root.is_dir() {
            bail!(Usage(format!("--root {} is not a folder", self.root.display())));
        }
        let root = Root::new(&self.root);
        let host = match Host::read(&root) {
            Ok(host) => host,
            Err(why) => return Ok(Err(why)),
        };
        let processes = match self.pid {
            Some(pid) => {
                let process = Process::read(&host, pid);
                Ok(vec![process.map_err(|why| Usage(format!("--pid {pid} is no broker: {why}")))?])
            }
            None => Process::all(&host),
        };
        let mut folders = Vec::new();
        for dir in &self.log_dirs {
            let dir =
                if root.is_ours() { path::absolute(dir)? } else { PathBuf::from("/").join(dir) };
            root.resolve(&dir).map_err(|why| Usage(format!("--log-dir: {why}")))?;
            folders.push(host.folder(&dir));
        }
        Ok(Ok(Local::new(host, processes, folders)))
    }
}

fn size(text: &str) -> Result<Size, &'static str> {
    Size::parse(text).filter(|it| it.0 > 0).ok_or("expected a size above 0, such as 24GiB")
}
