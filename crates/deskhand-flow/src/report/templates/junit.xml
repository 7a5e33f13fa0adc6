<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="deskhand" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ time|seconds }}">
  <testsuite name="{{ name }}" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}" time="{{ time|seconds }}" timestamp="{{ startedAt|whole_seconds }}" hostname="{{ host or "localhost" }}">
    {% for case in cases %}
    <testcase name="{{ case.name }}" classname="{{ case.class }}" time="{{ case.time|seconds }}">
      {% if not case.last %}
      <skipped message="The suite did not get to the end of this flow."/>
      {% else %}
        {% set last = case.last %}
        {% if last.tag == "skipped" %}
      <skipped message="{{ last.skipReason or "Dry run: nothing was sent." }}"/>
        {% elif last.tag %}
      <{{ last.tag }} type="{{ last.type }}" message="{{ last.message }}">{{ last.detail }}</{{ last.tag }}>
        {% endif %}
        {% set again = "rerunFailure" if last.tag else "flakyFailure" %}
        {% for attempt in case.earlier %}
      <{{ again }} type="{{ attempt.type }}" message="{{ attempt.message }}">
        <stackTrace>{{ attempt.detail }}</stackTrace>
      </{{ again }}>
        {% endfor %}
      <system-out>{{ last.output }}
        {% for screenshot in last.screenshots %}
[[ATTACHMENT|{{ screenshot }}]]
        {% endfor %}
</system-out>
      {% endif %}
    </testcase>
    {% endfor %}
    {% if missing %}
    <testcase name="The suite is complete" classname="deskhand" time="0">
      <error type="incomplete" message="{{ missing }}"/>
    </testcase>
    {% endif %}
  </testsuite>
</testsuites>
