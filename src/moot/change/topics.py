"""The words that give away each kind of risky code.

Names are split into lower-case words without a final "s", so `hasPermissions` holds
`permission`; `a_b` here is the word a followed by b, whatever stands between them.
"""

import re
from itertools import pairwise

from msgspec import Struct


class Vocabulary(Struct, frozen=True, kw_only=True):
    anywhere: str
    """Telling anywhere in a changed function, and wherever the others are."""
    changed: str
    """Telling on a changed line, and wherever `naming` is."""
    deciding: str = ""
    """Telling on a changed line that tests a condition."""
    naming: str
    """Telling only in a path, or in the name of a changed definition."""


TOPICS = {
    "authentication": Vocabulary(
        anywhere="""
            permission authenticate authenticated authentication unauthenticated authorize
            authorized authorization unauthorized authorise authorised authorisation unauthorised
            authn authz forbidden superuser is_admin is_staff is_owner is_anonymous has_perm
            has_role user_role require_role require_admin admin_required login_required
            require_login require_auth has_access check_access access_denied access_control
            check_password verify_password password_hash hash_password compare_digest verify_token
            verify_signature jwt oauth oidc saml rbac acl bcrypt argon scrypt pbkdf totp abort_401
            abort_403 status_401 status_403 code_401 code_403 return_401 return_403
            exception_401 exception_403 error_401 error_403
        """,
        changed="""
            auth login logout password passwd credential csrf xsrf hmac bearer privilege mfa sso
            sudo api_key secret_key access_token refresh_token session_token session_cookie
            http_only same_site allow_origin allowed_host ssl_verify verify_false skip_verify
            current_user role_admin user_admin owner_id owner_user roles_allowed allow_anonymous
            permit_all only_owner msg_sender grant_select grant_all revoke_all chmod setuid
            request_target
        """,
        deciding="""
            admin staff owner role tenant scopes member_of is_member user_id user_is user_can
            request_user req_user author_id can_edit can_delete can_view can_read can_write
            can_access can_manage is_allowed allowed_to permitted granted access_level secret
            signature session_user session_id token_expired token_valid valid_token expected_token
            token_expected
        """,
        naming="""
            security crypto signin signup sign_in sign_up access iam role perm policy policies guard
            session can may allowed permitted codeowner
        """,
    ),
    "money": Vocabulary(
        anywhere="""
            payment refund invoice billing payout chargeback ledger stripe paypal braintree adyen
            credit_card bankcard debit withdrawal overdraft payroll price balance tax currency
        """,
        changed="""
            pricing currencies taxes vat cent money fee coupon voucher wallet withdraw deposit
            interest_rate exchange_rate subtotal order_total total_amount amount_due salary
            discount_amount usd eur discount gateway_charge charge_card
        """,
        deciding="amount paid funds credit",
        naming="checkout charge pay bank accounting",
    ),
    "migrations": Vocabulary(
        anywhere="alembic migrations_run schema_editor record_migration",
        changed="""
            alter_table drop_table create_table truncate_table rename_table add_column drop_column
            alter_column rename_column remove_column change_column drop_constraint add_constraint
            create_index drop_index drop_database drop_schema
        """,
        naming="migration migrate flyway liquibase backfill schema_sql schema_rb schema_prisma",
    ),
    "concurrency": Vocabulary(
        anywhere="""
            mutex semaphore rlock rwlock rw_lock spinlock threading multiprocessing pthread
            synchronized wait_group thread_pool process_pool executor_service compare_exchange
            compare_and select_for self_lock with_lock lock_acquire lock_release asyncio_lock
            mu_lock mu_unlock condvar go_func
        """,
        changed="""
            lock unlock thread atomic atomically volatile concurrent concurrency deadlock goroutine
            chan flock asyncio_gather create_task task_group asyncio_queue promise_all promise_race
            tokio_spawn isolation_level asyncio_wait with_transaction begin_transaction
        """,
        naming="locking parallel worker scheduler",
    ),
    "reward": Vocabulary(
        anywhere="reward grader rubric",
        changed="scorer compute_score judge_prompt",
        naming="grade grading score scoring judge verifier fitness",
    ),
}


def terms(text: str) -> set[str]:
    """Each word of the text, and each pair of neighbours."""
    # Hashes would spell words by chance.
    found = re.findall(r"\b[0-9a-f]{20,}\b|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)
    words = [word.lower() for word in found]
    singular = [word.removesuffix("s") for word in words]
    pairs = [*pairwise(words), *zip(words, singular[1:], strict=False)]
    return {*words, *singular, *map("_".join, pairs)}
