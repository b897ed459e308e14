//! Credentials that are known by their own form, wherever they stand.

use crate::{Match, pattern::Pattern, value, words::Word};

/// A kind of credential, the fewest characters after its prefix, and its providers' prefixes.
const PREFIXED: &[(&str, usize, &str)] = &[
    ("API key", 16, "sk-"),
    ("GitHub token", 20, "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_"),
    ("GitLab token", 20, "glpat- glrt- gldt- glptt- glcbt- glft- glffct- glimt- glagent-"),
    ("GitLab token", 20, "gloas- glsoat- GR1348941"),
    ("Slack token", 10, "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp-"),
    ("Google key", 20, "AIza GOCSPX- ya29."),
    ("Stripe key", 10, "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_"),
    ("SendGrid key", 32, "SG."),
    ("private key", 40, "AGE-SECRET-KEY-1"),
    // Package registries and container registries.
    ("package token", 20, "npm_ pypi-Ag dckr_pat_ dckr_oat_ rubygems_ CLOJARS_ jsrp_ jsrt_"),
    ("package token", 40, "AKCp cmVmdGtu oy2"),
    // Models and data.
    ("provider token", 28, "hf_ api_org_ gsk_ r8_ xai- pplx- nvapi- csk- fw_ tgp_v1_ tvly-"),
    ("provider token", 28, "pcsk_ lsv2_ jina_ dapi ABSK bedrock-api-key- apify_api_ e2b_"),
    // Clouds and hosting.
    ("provider token", 28, "dop_v1_ doo_v1_ dor_v1_ fo1_ fm1a_ fm1r_ fm2_ HRKU- nfp_ vcp_"),
    ("provider token", 28, "sbp_ pscale_tkn_ pscale_pw_ pscale_oauth_ tk-us- napi_ cfut_"),
    ("provider token", 20, "sb_secret_ rnd_ AVNS_ tskey- LTAI v1.0- sha256~"),
    // Secret stores, builds and monitoring.
    ("provider token", 24, "hvs. hvb. hvr. dp.pt. dp.st. dp.ct. dp.sa. ops_eyJ pul- CCIPAT_"),
    ("provider token", 24, "bkua_ squ_ sqp_ sqa_ glsa_ glc_ eyJrIjoi sntrys_ sntryu_ phx_"),
    ("provider token", 24, "NRAK- NRII- dt0c01. sgp_ pnu_ tfp_ rdme_ ico- duffel_ dvc_"),
    // Work tools, mail and payments.
    ("provider token", 28, "lin_api_ lin_oauth_ ntn_ secret_ ATATT ATCTT ATBB PMAK- figd_"),
    ("provider token", 28, "xkeysib- xsmtpsib- key- re_ pat-na1- pat-eu1- CFPAT- fio-u- sl."),
    ("provider token", 28, "shpat_ shpca_ shppa_ shpss_ shippo_ EZAK EZTK FLWSECK p8e- sk.eyJ"),
    ("provider token", 20, "sq0atp- sq0csp-"),
    ("provider token", 56, "EAA"),
];

const PRIVATE_KEY: &str = concat!(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----",
    // Header fields and lines of base64, also as a string literal has them.
    r#"(?:(?:\s|\\[nr]|["'+,>#])*(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*))+"#,
    // A key that was cut short has no end.
    r#"(?:(?:[\s"'+,>#A-Za-z0-9/=.]|\\[nr]){0,100}-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----)?"#,
);

/// Forms that span several words.
static IN_TEXT: [Pattern; 4] = [
    Pattern::new("private key", |text| text.contains("PRIVATE KEY"), PRIVATE_KEY, always),
    Pattern::new(
        "private key",
        |text| text.contains("Private-Lines"),
        r"Private-Lines: \d+\s+((?:[\w+/=]{16,}\s*)+)",
        always,
    ),
    Pattern::new(
        "secret",
        |text| text.contains("AKIA") || text.contains("ASIA"),
        r"\bA[KS]IA[A-Z0-9]{16}[\s,:;/|]+([A-Za-z0-9+/]{40})",
        value::is_random,
    ),
    Pattern::new(
        "webhook",
        |text| text.contains("hooks.slack") || text.contains("/webhook") || text.contains("zapier"),
        concat!(
            r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks",
            r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{24,})"
        ),
        is_real,
    ),
];

/// Forms within one long word.
static IN_WORD: [Pattern; 8] = [
    // The base64 of a PEM header, as in a kubeconfig.
    Pattern::new(
        "private key",
        |word| word.contains("LS0tLS1"),
        r"\bLS0tLS1CRUdJTi(?:BSU0EgUFJJVk|BQUklW|BFQyBQUklW)[\w+/=]+",
        always,
    ),
    Pattern::new(
        "AWS key id",
        |word| has_any(word, "AKIA ASIA ABIA ACCA"),
        r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
        is_real,
    ),
    Pattern::new(
        "JWT",
        |word| word.contains("eyJ"),
        r"\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}",
        always,
    ),
    Pattern::new(
        "Telegram token",
        |word| word.len() > 43 && word.contains(":A"),
        r"\d{8,10}:A[\w-]{34,}",
        is_real,
    ),
    Pattern::new(
        "Discord token",
        |word| word.len() > 58 && word.split('.').skip(1).any(|part| part.len() == 6),
        r"\b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",
        value::is_random,
    ),
    Pattern::new(
        "Azure secret",
        |word| word.contains("Q~"),
        r"[\w~.-]{3}\dQ~[\w~.-]{31,34}",
        is_real,
    ),
    Pattern::new("Google key", |word| word.contains("1//0"), r"\b1//0[\w-]{30,}", is_real),
    // Twilio, Mailchimp, Terraform Cloud, Airtable, and Azure's newer keys.
    Pattern::new(
        "provider token",
        |word| {
            word.len() >= 34
                && has_any(word, "SK -us .atlasv1. pat JQQJ99")
                && value::is_random(word)
        },
        concat!(
            r"\b(?:SK[0-9a-f]{32}|[0-9a-f]{32}-us\d\d?|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
            r"|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{20,})\b"
        ),
        is_real,
    ),
];

const SHORTEST_TOKEN: usize = 13;

fn always(_: &str) -> bool {
    true
}

fn is_real(text: &str) -> bool {
    !value::is_placeholder(text)
}

fn has_any(word: &str, parts: &str) -> bool {
    parts.split(' ').any(|part| word.contains(part))
}

pub fn find(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let mut found = Vec::new();
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_.~+/=:-".contains(c));
    for run in runs.filter(|run| run.len() >= SHORTEST_TOKEN).map(|run| whole.part(run)) {
        found.extend(prefixed(run));
        for Match { kind, bytes } in IN_WORD.iter().flat_map(|pattern| pattern.find(run.text)) {
            found.push(run.part(&run.text[bytes]).found(kind));
        }
    }
    found.extend(IN_TEXT.iter().flat_map(|pattern| pattern.find(text)));
    found
}

/// The tokens in `run`, which may have a name or a path before them, as in `--key=sk-…`.
fn prefixed(run: Word) -> impl Iterator<Item = Match> {
    run.text.split(':').filter_map(move |field| {
        let mut parts = field.split(['/', '=', '+']).filter(|part| part.len() >= SHORTEST_TOKEN);
        parts.find_map(|part| {
            let part = Some(part.trim_matches(['.', '-'])).filter(|it| could_be_token(it))?;
            let kind = listed_kind(part).or_else(|| unlisted_kind(part))?;
            let start = run.part(part).start - run.part(field).start;
            Some(run.part(field[start..].trim_end_matches('.')).found(kind))
        })
    })
}

/// Spares names such as `read_to_string` the search through every prefix.
fn could_be_token(word: &str) -> bool {
    word.len() >= 20 || word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}

fn listed_kind(token: &str) -> Option<&'static str> {
    PREFIXED.iter().find_map(|(kind, shortest, prefixes)| {
        let body = prefixes.split(' ').find_map(|prefix| token.strip_prefix(prefix))?;
        let is_credential = body.len() >= *shortest && value::could_be_generated(body);
        is_credential.then_some(*kind)
    })
}

/// Most providers name their keys alike: `acme_live_` or `acme_sk_`, then random characters.
fn unlisted_kind(token: &str) -> Option<&'static str> {
    const MARKS: &[&str] = &["sk", "pat", "key", "apikey", "api", "token", "secret", "live"];
    let (prefix, body) = token.rsplit_once('_').filter(|_| !token.contains('.'))?;
    let is_public = prefix.split('_').any(|part| ["pk", "cs", "pub", "public"].contains(&part));
    let is_marked = prefix.split('_').any(|part| MARKS.contains(&part));
    let is_key = is_marked && !is_public && body.len() >= 24 && value::is_random(body);
    is_key.then_some("provider token")
}
