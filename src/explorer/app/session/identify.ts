// Asking the server whom it takes a caller for, before anything else is sent.

export type Identity =
  { kind: "accepted"; name: string } | { kind: "refused"; reason: string } | { kind: "unanswered"; reason: string };

interface Answer {
  data?: { viewer: { principal: { name: string } | null } } | null;
  errors?: { message: string }[];
}

export const UNREACHABLE = "The server does not answer. Check that it is running.";

const WAIT_MS = 15_000;

export const nameOf = (viewer: { principal: { name: string } | null }) => viewer.principal?.name ?? "Shared link";

export const bearer = (token: string | null) => (token === null ? null : `Bearer ${token}`);

export async function identify(authorization: string | null): Promise<Identity> {
  try {
    const response = await fetch("/graphql", {
      method: "POST",
      headers: { "content-type": "application/json", ...(authorization !== null && { authorization }) },
      body: JSON.stringify({ query: "query Identity { viewer { principal { name } } }" }),
      signal: AbortSignal.timeout(WAIT_MS),
    });
    // A proxy's own errors are not JSON.
    const { data, errors }: Answer = await response.json().catch(() => ({}));
    if (data) return { kind: "accepted", name: nameOf(data.viewer) };
    const reason = errors?.[0]?.message ?? `It answered with status ${response.status}.`;
    return { kind: response.status === 401 ? "refused" : "unanswered", reason };
  } catch {
    return { kind: "unanswered", reason: UNREACHABLE };
  }
}
