// Stores the names of this tab's uploads, and reports them to a new session. See lost_inputs.py.

const STORAGE_KEY = "glassboard-input-names";

let currentSessionId;

// The websocket's close code cannot distinguish a closed tab from a suspended computer.
function reportTabClosed({ persisted }) {
  if (!persisted) navigator.sendBeacon(new URL(`glassboard/closed/${currentSessionId}`, document.baseURI));
}

function readStoredNames() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null;
  }
}

function writeStoredNames(sessionId, names) {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ sessionId, names }));
  } catch {
    // Storage is blocked or full: a new session then asks for a file without naming it.
  }
}

export default function syncInputNames({ data: { sessionId, names, isSynced }, setTriggerValue }) {
  currentSessionId = sessionId;
  addEventListener("pagehide", reportTabClosed);
  const stored = readStoredNames();
  const isFromOtherSession = stored && stored.sessionId !== sessionId && Object.keys(stored.names).length > 0;
  if (isFromOtherSession && !isSynced) setTriggerValue("names", stored.names);
  else writeStoredNames(sessionId, names);
}
