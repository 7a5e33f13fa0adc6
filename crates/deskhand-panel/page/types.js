// The shapes that the server sends, as far as the page reads them.

/**
 * @typedef {{ x: number, y: number, width: number, height: number }} Rect
 * @typedef {{ window: number }} Target
 * @typedef {{ selector: string, note?: string }} Candidate
 * @typedef {{ severity: "error" | "warning", line: number, column: number, part?: string, message: string,
 *   hint?: string }} Fault
 */

/**
 * @typedef {object} Problem
 * @property {string} errorType
 * @property {string} errorMessage
 * @property {string | null} [hint]
 * @property {Candidate[]} [candidates]
 */

/**
 * @typedef {object} Status
 * @property {string | null} stopped Why the kill switch is set.
 * @property {boolean} atTerminal Only a panel started at a terminal may undo a stop or confirm a rule.
 * @property {string | null} hotkey
 * @property {boolean} dryRun
 * @property {boolean} background
 * @property {boolean} hasPrivateDesktop
 * @property {string | null} ownDesktop The name that `--desktop` gave.
 * @property {string[]} desktops The named desktops that run.
 * @property {string | null} model
 * @property {Problem | null} configError
 * @property {Watcher[]} watchers
 * @property {Problem | null} watchFailure
 */

/**
 * @typedef {object} Watcher
 * @property {string} id
 * @property {number} pid
 * @property {boolean} isOwn The watcher runs inside the panel.
 * @property {string | null} otherConfig The file of its rules, unless that is the one that the panel edits.
 * @property {boolean} paused
 * @property {boolean} dryRun
 * @property {string | null} configError
 * @property {{ key: string, executions: number }[]} rules
 * @property {Confirmation[]} confirmations
 */

/** @typedef {{ id: string, summary: string, expiresAt: string }} Confirmation */

/**
 * @typedef {object} DesktopWindow
 * @property {number} id
 * @property {string} title
 * @property {number} pid
 * @property {string} kind
 * @property {Rect} bounds
 * @property {boolean} minimized
 * @property {string} [processName]
 */

/**
 * @typedef {object} Row One element of the tree.
 * @property {number} ref
 * @property {number} depth
 * @property {string} role
 * @property {string} [name]
 * @property {string} [label]
 * @property {string} [value]
 * @property {string[]} [states]
 * @property {Rect} [rect] The part that is on screen.
 * @property {string} [away] Why it is not on screen.
 * @property {number} [window]
 * @property {boolean} [isUnlisted] An empty cell, which the tree lists only while it is highlighted.
 */

/**
 * @typedef {object} Outline
 * @property {string} version
 * @property {DesktopWindow[]} windows Topmost first.
 * @property {boolean} isBuilding
 * @property {boolean} isCut
 * @property {number[]} onTop The refs of what an open menu or a modal dialog shows.
 * @property {Row[]} rows In tree order.
 */

/**
 * @typedef {object} ElementInfo
 * @property {string} [ref] Text found by OCR has none.
 * @property {string} selector
 * @property {string} controlType
 * @property {string} name
 * @property {string} automationId
 * @property {string | null} value
 * @property {string[]} states
 * @property {Rect | null} boundingRect
 * @property {string[]} supportedPatterns
 */

/**
 * @typedef {object} Outcome
 * @property {ElementInfo} [element]
 * @property {ElementInfo[]} [elements]
 * @property {string[]} [columns]
 * @property {(string | number | null)[][]} [rows]
 * @property {string} [route]
 * @property {string} [effect]
 * @property {string[]} [changes]
 * @property {string[]} [actions]
 * @property {string[]} warnings
 * @property {{ durationMs: number }} diagnostics
 */

/**
 * @typedef {object} NewStep A command to add to the flow.
 * @property {unknown} command
 * @property {string} app
 * @property {string | null} windowTitle
 * @property {string | null} secret The name of the secret that takes the place of its text.
 */

/**
 * @typedef {object} Step
 * @property {number} step
 * @property {string | null} section
 * @property {string | null} file
 * @property {number | null} line
 * @property {boolean} optional
 * @property {string | null} diagnostics
 * @property {string} action
 * @property {string | null} selector
 * @property {string | null} argument
 * @property {string | null} description
 * @property {string} status
 * @property {number} timeMs
 * @property {string | null} errorType
 * @property {string | null} error
 * @property {string | null} hint
 * @property {string | null} expected
 * @property {string | null} found
 * @property {Candidate[]} candidates
 * @property {string | null} screenshot
 * @property {{ path: string } | null} picture
 * @property {{ kind: string, selector: string } | null} suggestion
 * @property {string[]} changes
 * @property {unknown} output
 * @property {AssertionResult[]} assertionResults
 * @property {{ timestampMs: number, message: string }[]} backendCallLog
 */

/**
 * @typedef {object} AssertionResult
 * @property {string} type
 * @property {boolean} passed
 * @property {string} expected
 * @property {string[]} diff
 * @property {Record<string, string | null> | null} comparison
 */

/**
 * @typedef {object} Report
 * @property {string | null} skipReason
 * @property {string} testName
 * @property {string} result
 * @property {string | null} errorType
 * @property {string | null} errorMessage
 * @property {string | null} hint
 * @property {boolean} dryRun
 * @property {number} totalTimeMs
 * @property {string} startedAt
 * @property {boolean} success
 * @property {boolean} flaky
 * @property {string[]} warnings
 * @property {Step[]} steps
 */

/**
 * @typedef {object} Suite
 * @property {{ testName: string, path: string, status: string, attempts: number[] }[]} flows
 * @property {Report[]} reports
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(signal: AbortSignal) => void} show Keeps the view up to date until `signal` aborts.
 */

export {};
