//! Credentials that are known by their own form, wherever they stand.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{
    Match,
    pattern::{self, Pattern},
    value,
};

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

static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let always = |_: &str| true;
    let is_real = |text: &str| !value::is_placeholder(text);
    let random = value::is_random;
    vec![
        Pattern::new("private key", PRIVATE_KEY, always),
        Pattern::new("private key", r"Private-Lines: \d+\s+((?:[\w+/=]{16,}\s*)+)", always),
        // The base64 of a PEM header, as in a kubeconfig.
        Pattern::new(
            "private key",
            r"\bLS0tLS1CRUdJTi(?:BSU0EgUFJJVk|BQUklW|BFQyBQUklW)[\w+/=]+",
            always,
        ),
        Pattern::new("AWS key id", r"\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b", is_real),
        Pattern::new("secret", r"\bA[KS]IA[A-Z0-9]{16}[\s,:;/|]+([A-Za-z0-9+/]{40})", random),
        Pattern::new("JWT", r"\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}", always),
        Pattern::new("Telegram token", r"\d{8,10}:A[\w-]{34,}", is_real),
        Pattern::new("Discord token", r"\b[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}", random),
        Pattern::new("Azure secret", r"[\w~.-]{3}\dQ~[\w~.-]{31,34}", is_real),
        Pattern::new("Google key", r"\b1//0[\w-]{30,}", is_real),
        Pattern::new(
            "provider token",
            concat!(
                // Twilio, Mailchimp, Terraform Cloud, Airtable, and Azure's newer keys.
                r"\b(?:SK[0-9a-f]{32}|[0-9a-f]{32}-us\d\d?|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}",
                r"|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{20,})\b"
            ),
            is_real,
        ),
        Pattern::new(
            "webhook",
            concat!(
                r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks",
                r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{24,})"
            ),
            is_real,
        ),
        Pattern::new("URL password", r#"://[^\s:/"'`]*:([^\s/"'`]+)@"#, value::is_url_password),
        // A token or a Sentry key in the place of the user's name.
        Pattern::new("token", r"://([A-Za-z0-9]{20,})(?::x-oauth-basic|:)?@", random),
    ]
});

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern::compile(r"\b[\w.~-]{13,}[\w+/=~-]*"));

pub fn find(text: &str) -> Vec<Match> {
    let prefixed = WORD.find_iter(text.as_bytes()).filter_map(|word| {
        let token = text[word.range()].trim_end_matches('.');
        let (start, kind) = prefixed_part(token)?;
        Some(Match { kind, bytes: word.start() + start..word.start() + token.len() })
    });
    prefixed.chain(PATTERNS.iter().flat_map(|pattern| pattern.find(text))).collect()
}

/// Where a credential starts in `word`, which may have a name before it, as in `--key=sk-…`.
fn prefixed_part(word: &str) -> Option<(usize, &'static str)> {
    let after_name = word.find('=').map(|equals| equals + 1);
    [Some(0), after_name].into_iter().flatten().find_map(|start| {
        let token = &word[start..];
        Some((start, listed_kind(token).or_else(|| unlisted_kind(token))?))
    })
}

fn listed_kind(token: &str) -> Option<&'static str> {
    PREFIXED.iter().find_map(|(kind, shortest, prefixes)| {
        let rest = prefixes.split(' ').find_map(|prefix| token.strip_prefix(prefix))?;
        let body = rest.split('=').next().unwrap_or(rest);
        let is_credential = body.len() >= *shortest && value::could_be_generated(body);
        is_credential.then_some(*kind)
    })
}

/// Most providers name their keys alike: `acme_live_` or `acme_sk_`, then random characters.
fn unlisted_kind(token: &str) -> Option<&'static str> {
    const MARKS: &[&str] = &["sk", "pat", "key", "apikey", "api", "token", "secret", "live"];
    let (prefix, body) = token.rsplit_once('_').filter(|_| !token.contains(['=', '/', '.']))?;
    let is_public = prefix.split('_').any(|part| ["pk", "cs", "pub", "public"].contains(&part));
    let is_marked = prefix.split('_').any(|part| MARKS.contains(&part));
    let is_key = is_marked && !is_public && body.len() >= 24 && value::is_random(body);
    is_key.then_some("provider token")
}
