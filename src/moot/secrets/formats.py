"""The kinds of secret that `secrets` reports, and the formats of well-known tokens."""

from typing import NamedTuple

from moot.findings import Severity


class Kind(NamedTuple):
    rule: str
    name: str
    severity: Severity = Severity.CRITICAL


B62 = "[A-Za-z0-9]"
B64 = "[A-Za-z0-9+/]"
_URL64 = "[A-Za-z0-9_-]"

AWS_SECRET = Kind("aws-secret", "An AWS secret key")
PRIVATE_KEY = Kind("private-key", "A private key")
URL_PASSWORD = Kind("url-password", "A password in a URL", Severity.HIGH)
CREDENTIAL = Kind("credential", "A password or key in a credential file", Severity.HIGH)
_GITHUB = Kind("github-token", "A GitHub token")
_GITLAB = Kind("gitlab-token", "A GitLab token")
_SLACK = Kind("slack-token", "A Slack token")

# The kind, how such a token begins, and a pattern for the rest of it.
TOKENS: tuple[tuple[Kind | None, str, str], ...] = (
    (Kind("age-key", "An age secret key"), "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    (Kind("anthropic-key", "An Anthropic API key"), "sk-ant-", f"{_URL64}{{26,}}"),
    (Kind("api-key", "An API key"), "sk- pplx- xai-", f"{B62}{{32,}}"),
    (Kind("atlassian-token", "An Atlassian token"), "ATATT ATCTT", r"[\w+/=-]{100,}"),
    (Kind("aws-key", "An AWS access key"), "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{B62})"),
    (Kind("bedrock-key", "An Amazon Bedrock API key"), "ABSK", f"{B64}{{109,}}=*"),
    (Kind("circleci-token", "A CircleCI token"), "CCIPAT_", f"{B62}{{22}}_[a-fA-F0-9]{{40}}"),
    (Kind("databricks-token", "A Databricks token"), "dapi", r"[a-f0-9]{32}\b"),
    (Kind("digitalocean-token", "A DigitalOcean token"), "dop_v1_ doo_v1_ dor_v1_", "[a-f0-9]{64}"),
    (Kind("discord-webhook", "A Discord webhook"), "discord.com/api/webhooks/", r"\d+/[\w-]{60,}"),
    (Kind("docker-token", "A Docker Hub token"), "dckr_pat_ dckr_oat_", f"{_URL64}{{27,}}"),
    (Kind("doppler-token", "A Doppler token"), "dp.pt. dp.ct. dp.sa.", f"{B62}{{40,}}"),
    (Kind("fly-token", "A Fly.io token"), "fm1a_ fm1r_ fm2_", f"{B64}{{100,}}=*"),
    (Kind("google-key", "A Google API key"), "AIza", f"{_URL64}{{35}}(?!{_URL64})"),
    (Kind("google-oauth", "A Google OAuth secret"), "GOCSPX- ya29.", r"[\w-][\w.-]{26,}[\w-]"),
    (Kind("grafana-token", "A Grafana token"), "glsa_", f"{B62}{{32}}_[A-Fa-f0-9]{{8}}"),
    (Kind("groq-key", "A Groq API key"), "gsk_", f"{B62}{{48,}}"),
    (Kind("heroku-key", "A Heroku API key"), "HRKU-", f"{_URL64}{{60,}}"),
    (Kind("huggingface-token", "A Hugging Face token"), "hf_", f"{B62}{{34,}}"),
    (Kind("langsmith-key", "A LangSmith API key"), "lsv2_pt_ lsv2_sk_", r"[a-f0-9]{32}_\w{10}"),
    (Kind("linear-key", "A Linear API key"), "lin_api_", f"{B62}{{40,}}"),
    (Kind("notion-token", "A Notion token"), "ntn_", rf"\d{{11}}{B62}{{35,}}"),
    (Kind("npm-token", "An npm token"), "npm_", f"{B62}{{36,}}"),
    (Kind("nvidia-key", "An NVIDIA API key"), "nvapi-", f"{_URL64}{{64,}}"),
    (Kind("onepassword-token", "A 1Password token"), "ops_eyJ", r"[\w+/-]{250,}=*"),
    (Kind("openai-key", "An OpenAI API key"), "sk-proj- sk-svcacct- sk-admin-", f"{_URL64}{{26,}}"),
    (Kind("openrouter-key", "An OpenRouter API key"), "sk-or-v1-", "[a-f0-9]{64}"),
    (Kind("planetscale-token", "A PlanetScale token"), "pscale_tkn_ pscale_pw_", r"[\w=.-]{32,}"),
    (Kind("postman-key", "A Postman API key"), "PMAK-", "[a-f0-9]{24}-[a-f0-9]{34}"),
    (Kind("pulumi-token", "A Pulumi token"), "pul-", "[a-f0-9]{40}"),
    (Kind("pypi-token", "A PyPI token"), "pypi-AgE", f"{_URL64}{{50,}}"),
    (Kind("replicate-token", "A Replicate token"), "r8_", f"{B62}{{37,}}"),
    (Kind("rubygems-key", "A RubyGems API key"), "rubygems_", "[a-f0-9]{48}"),
    (Kind("sendgrid-key", "A SendGrid API key"), "SG.", r"[\w-]{20,24}\.[\w-]{39,}"),
    (Kind("sentry-token", "A Sentry token"), "sntrys_ sntryu_", r"[\w+/=]{64,}"),
    (Kind("shopify-token", "A Shopify token"), "shpat_ shpca_ shppa_ shpss_", "[a-fA-F0-9]{32}"),
    (Kind("slack-webhook", "A Slack webhook"), "hooks.slack.com/", r"[a-z]+/[\w+/]{40,}"),
    (Kind("square-token", "A Square token"), "sq0atp- sq0csp-", f"{_URL64}{{22,}}"),
    (Kind("stripe-key", "A Stripe secret key"), "sk_live_ rk_live_ whsec_", f"{B62}{{20,}}"),
    (Kind("supabase-token", "A Supabase token"), "sbp_", "[a-z0-9]{40}"),
    (Kind("tailscale-key", "A Tailscale key"), "tskey-", r"[a-z]+-\w{10,}-\w{20,}"),
    (Kind("vault-token", "A Vault token"), "hvs. hvb.", f"{_URL64}{{90,}}"),
    (_GITHUB, "ghp_ gho_ ghu_ ghs_ ghr_", f"{B62}{{36,}}"),
    (_GITHUB, "ghs_", r"\d++_[\w.-]{36,}(?<!\.)"),  # The app's id, then a JSON Web Token.
    (_GITHUB, "github_pat_", r"\w{60,}"),
    (_GITLAB, "glpat- gldt- glrt- glptt- glft- glcbt-", r"[\w-]{20,}(?:\.\w+)*"),
    (_GITLAB, "glagent- gloas- glsoat- glimt- glffct- GR1348941", r"[\w-]{20,}"),
    (_SLACK, "xoxb- xoxp- xoxa- xoxr- xoxo- xoxs- xoxe- xapp-", r"\d[\w-]{20,}"),
    # A PEM file in base64, as Kubernetes keeps it; "PRIVATE" can fall in three ways.
    (PRIVATE_KEY, "LS0tLS1CRUdJTi", rf"\w{{0,16}}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF){B64}{{64,}}=*"),
    # Most of those in code have expired, or were made for a test.
    (
        Kind("jwt", "A JSON Web Token", Severity.MEDIUM),
        "eyJ",
        r"(?<![_-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,}",
    ),
    (None, "sk_test_ rk_test_", f"{B62}{{20,}}"),
)
