//! Downloads a model's files from the hub, into the cache that transformers uses too.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gpt_model::Result;
use hf_hub::Cache;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request, Response};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

/// Whether this has the form `MODEL` or `OWNER/MODEL`.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|it: char| it.is_ascii_alphanumeric())
            && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    name.splitn(2, '/').all(is_part)
}

/// One commit of a model, so that all its files belong together.
pub struct Snapshot {
    client: Client,
    commit: String,
    folder: PathBuf,
}

impl Snapshot {
    /// The commit that is in the cache, which needs no network, or else the latest.
    pub fn of(name: &str) -> Result<Self> {
        let cache = cache()?;
        let (client, model) = (Client::new(name, &cache), cache.model(name.into()));
        let cached = model.get("config.json");
        let commit = match cached.as_deref().and_then(|it| it.parent()?.file_name()?.to_str()) {
            Some(commit) => commit.to_owned(),
            None => {
                let commit = client.latest_commit()?;
                let unwritable = |why| format!("cannot write to {}: {why}", cache.path().display());
                model.create_ref(&commit).map_err(unwritable)?;
                commit
            }
        };
        Ok(Self { client, folder: model.pointer_path(&commit), commit })
    }

    /// Downloads a file unless the cache has it, and gives its path.
    pub fn fetch(&self, file: &str) -> Result<PathBuf> {
        let path = self.folder.join(file);
        if !path.exists() {
            let body = self.client.ask(Method::GET, &self.commit, file)?.into_body();
            eprintln!("downloading {}", path.display());
            fs::create_dir_all(&self.folder)
                .and_then(|()| save(body, &path))
                .map_err(|why| format!("cannot download {file}: {why}"))?;
        }
        Ok(path)
    }
}

/// The file gets its name only when it is whole.
fn save(body: Body, path: &Path) -> io::Result<()> {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
    let progress = body
        .content_length()
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style.map_err(io::Error::other)?)
        .with_finish(ProgressFinish::AndClear);
    // Programs that download at once write the same bytes here, so none may truncate the file first.
    let partial = path.with_extension("partial");
    let mut file = File::options().write(true).create(true).truncate(false).open(&partial)?;
    let len = io::copy(&mut progress.wrap_read(body.into_reader()), &mut file)?;
    file.set_len(len)?;
    fs::rename(partial, path).or_else(|why| if path.exists() { Ok(()) } else { Err(why) })
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn cache() -> Result<Cache> {
    let under = |name, path| Some(Path::new(&variable(name)?).join(path));
    let folder = under("HF_HUB_CACHE", "")
        .or_else(|| under("HF_HOME", "hub"))
        .or_else(|| under("XDG_CACHE_HOME", "huggingface/hub"))
        .or_else(|| Some(env::home_dir()?.join(".cache/huggingface/hub")));
    Ok(Cache::new(folder.ok_or("there is no home folder for its cache: set HF_HOME")?))
}

/// Asks the hub for the files of one model.
struct Client {
    agent: Agent,
    url: String,
    token: Option<String>,
}

impl Client {
    fn new(name: &str, cache: &Cache) -> Self {
        #[allow(deprecated, reason = "rustls's other provider is a large build of C")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider.into());
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Self {
            agent: config.build().into(),
            url: format!("{}/{name}", hub.trim_end_matches('/')),
            token: variable("HF_TOKEN").or_else(|| cache.token()),
        }
    }

    fn latest_commit(&self) -> Result<String> {
        let response = self.ask(Method::HEAD, "main", "config.json")?;
        let commit = response.headers().get("x-repo-commit").and_then(|it| it.to_str().ok());
        // It becomes the name of a folder.
        let commit =
            commit.filter(|it| it.len() >= 40 && it.bytes().all(|it| it.is_ascii_hexdigit()));
        Ok(commit.ok_or_else(|| format!("{} does not name its commit", self.url))?.into())
    }

    fn ask(&self, method: Method, revision: &str, file: &str) -> Result<Response<Body>> {
        let url = &self.url;
        let mut request =
            Request::builder().method(method).uri(format!("{url}/resolve/{revision}/{file}"));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {}", token.trim()));
        }
        let response = request.body(()).map_err(Into::into).and_then(|it| self.agent.run(it));
        Ok(response.map_err(|why| match why {
            ureq::Error::StatusCode(404) => format!("there is no {file} at {url}"),
            // The hub does not tell a missing model from a private one.
            ureq::Error::StatusCode(code @ (401 | 403)) => {
                format!("{url} does not exist, or needs a valid HF_TOKEN (status {code})")
            }
            why => format!("cannot get {file} from {url}: {why}"),
        })?)
    }
}
