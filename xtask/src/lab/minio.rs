//! A real S3 server for a test.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::ports::{self, Claims};
use super::s3_mock::{S3_BUCKET, S3_KEY_ID, S3_SECRET, bucket};
use super::scratch::Scratch;
use super::{cache, command, conda, wait};

/// Runs its arguments in its own process group, and kills that when they end or its input closes.
const TETHER: &str = r#"("$@"; kill -s KILL 0) & read _; kill -s KILL 0"#;
const UNSAFE_IN_KEY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const CURL_ADVICE: &str = "install curl 7.75 or later";

/// MinIO on a free loopback port, with the bucket [`S3_BUCKET`], for [`S3_KEY_ID`] and
/// [`S3_SECRET`]. It is installed from conda-forge on first use, and needs `curl`.
#[derive(Debug)]
pub struct Minio {
    address: SocketAddr,
    tether: Child,
    _ports: Claims,
    scratch: Scratch,
}

/// What [`Minio`] has counted since it started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MinioCounters {
    /// The requests for objects.
    pub gets: u64,
    /// The requests for a page of a listing.
    pub listings: u64,
    /// The bytes of all response bodies, listings included.
    pub bytes: u64,
}

impl Minio {
    /// Starts it with an empty bucket.
    pub fn start() -> Result<Self> {
        let prefix = cache::entry("minio", install).context("MinIO is missing")?;
        let (scratch, mut ports) = (Scratch::new()?, Claims::default());
        let address = ports::loopback(ports.claim()?);
        let tether = spawn(&prefix.join("bin/minio"), address, scratch.path())?;
        let mut minio = Self { address, tether, _ports: ports, scratch };
        minio.wait_until_ready()?;
        let bucket = format!("{}/{S3_BUCKET}", minio.endpoint());
        command::run_or(signed_curl().args(["--request", "PUT", &bucket]), CURL_ADVICE)?;
        Ok(minio)
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its address as an S3 endpoint.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Stores the file at `path` as `key`, or all the files below a folder under that key.
    pub fn upload(&self, path: &Path, key: &str) -> Result<()> {
        ensure!(path.exists(), "{} does not exist", path.display());
        let files = if path.is_dir() {
            let below = bucket::list(path, "", true).into_keys();
            below.map(|name| (path.join(&name), Path::new(key).join(name))).collect()
        } else {
            vec![(path.to_owned(), key.into())]
        };
        for batch in files.chunks(200) {
            let mut curl = signed_curl();
            for (file, key) in batch {
                let key = utf8_percent_encode(&key.to_string_lossy(), UNSAFE_IN_KEY).to_string();
                curl.arg("--upload-file").arg(file);
                curl.arg(format!("{}/{S3_BUCKET}/{key}", self.endpoint()));
            }
            command::run_or(&mut curl, CURL_ADVICE)?;
        }
        Ok(())
    }

    /// The server's own counts, once it has finished every request.
    pub fn counters(&self) -> Result<MinioCounters> {
        let mut text = String::new();
        // A request is counted only after its last byte has gone out.
        wait::until("MinIO's requests to end", wait::SHUTDOWN, || {
            // The metrics of version 2 are cached for seconds.
            text = self.get("minio/metrics/v3/api/requests")?.context("MinIO gives no metrics")?;
            Ok(sum(&text, "inflight_total", "") == 0)
        })?;
        Ok(MinioCounters {
            gets: sum(&text, "total", "\"GetObject\""),
            listings: sum(&text, "total", "\"ListObjectsV2\""),
            bytes: sum(&text, "traffic_sent_bytes", ""),
        })
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let started = wait::until("it", wait::STARTUP, || {
            ensure!(self.tether.try_wait()?.is_none(), "it ended");
            Ok(self.get("minio/health/cluster")?.is_some())
        });
        let Err(error) = started else { return Ok(()) };
        let log = fs::read(self.scratch.path().join("minio.log")).unwrap_or_default();
        bail!("MinIO did not start: {error:#}. The end of its log:\n{}", command::tail(&log))
    }

    fn get(&self, path: &str) -> Result<Option<String>> {
        let output = curl().arg(format!("{}/{path}", self.endpoint())).output();
        let output = output.with_context(|| format!("cannot run `curl`: {CURL_ADVICE}"))?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }
}

impl Drop for Minio {
    fn drop(&mut self) {
        // Waiting closes the tether's input. The port is free once the server is gone too.
        _ = self.tether.wait();
        let is_gone = || Ok(ports::check_free(self.address.port()).is_ok());
        _ = wait::until("MinIO to stop", wait::SHUTDOWN, is_gone);
    }
}

fn install(prefix: &Path) -> Result<()> {
    eprintln!("Installing MinIO from conda-forge");
    conda::install(prefix, "minio-server", "install it, since MinIO comes from conda-forge")
}

fn spawn(minio: &Path, address: SocketAddr, dir: &Path) -> Result<Child> {
    let log = File::create(dir.join("minio.log"))?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", TETHER, "sh"]).arg(minio).args(["server", "--quiet", "--address"]);
    shell.arg(address.to_string()).arg("--certs-dir").args([dir.join("certs"), dir.join("data")]);
    shell.env_clear().env("HOME", dir).envs([
        ("MINIO_ROOT_USER", S3_KEY_ID),
        ("MINIO_ROOT_PASSWORD", S3_SECRET),
        ("MINIO_UPDATE", "off"),
        ("MINIO_CALLHOME_ENABLE", "off"),
        ("MINIO_BROWSER", "off"),
        ("MINIO_PROMETHEUS_AUTH_TYPE", "public"),
    ]);
    shell.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
    shell.process_group(0).spawn().context("cannot run `sh`")
}

fn curl() -> Command {
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--fail", "--fail-early", "--silent", "--show-error", "--globoff"]);
    curl.args(["--noproxy", "*"]);
    curl
}

fn signed_curl() -> Command {
    let mut curl = curl();
    curl.args(["--aws-sigv4", "aws:amz:us-east-1:s3", "--user"]);
    curl.arg(format!("{S3_KEY_ID}:{S3_SECRET}"));
    curl.args(["--header", "x-amz-content-sha256:UNSIGNED-PAYLOAD"]);
    curl
}

/// Adds up the series of one metric whose labels contain `label`. One at zero is not printed.
fn sum(text: &str, metric: &str, label: &str) -> u64 {
    let start = format!("minio_api_requests_{metric}{{");
    let lines = text.lines().filter(|line| line.starts_with(&start) && line.contains(label));
    lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum::<f64>() as u64
}
