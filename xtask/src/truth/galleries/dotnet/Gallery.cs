using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.Json;
using System.Threading;

/// <summary>A widget that was built, and how to read it.</summary>
internal sealed record Part<T>(T Widget, Func<object> Read, Func<int[]?>? Selection = null);

/// <summary>What both galleries share: timers, the dump, and the channel that gallery.rs describes.</summary>
internal static class Gallery
{
    public const string Title = "Gallery";
    public const int Width = 280, ViewHeight = 110, EditorHeight = 70, ScrollerHeight = 180, CanvasHeight = 50;

    private static readonly JsonSerializerOptions Json = new() { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
    private static readonly StreamReader Input = new(Console.OpenStandardInput());
    private static readonly StreamWriter Output = new(Console.OpenStandardOutput()) { AutoFlush = true, NewLine = "\n" };
    private static readonly Dictionary<string, (Func<object> Read, Func<bool> HasFocus, Func<int[]?>? Selection)> Parts = [];
    /// <summary>The toolkit's timer, which runs only once all input is handled.</summary>
    private static Action<int, Action> startTimer = null!;
    private static int timers;

    [STAThread]
    private static void Main()
    {
        var columns = JsonSerializer.Deserialize<Spec[]>(Input.ReadLine()!, Json)!;
        if (Path.GetFileName(Environment.ProcessPath!).StartsWith("wpf", StringComparison.Ordinal))
        {
            startTimer = Wpf.Containers.StartTimer;
            Wpf.Containers.Run(columns);
        }
        else
        {
            startTimer = Forms.Containers.StartTimer;
            Forms.Containers.Run(columns);
        }
    }

    /// <summary>Call this on the window's thread, once the window shows.</summary>
    public static void Serve()
    {
        var context = SynchronizationContext.Current!;
        new Thread(() =>
        {
            do
            {
                context.Post(_ => startTimer(10, Dump), null);
            }
            while (Input.ReadLine() != null);
            System.Diagnostics.Process.GetCurrentProcess().Kill();
        }).Start();
    }

    public static void Add<T>(Spec spec, Part<T> part, Func<bool> hasFocus)
    {
        if (spec.Id != "")
        {
            Parts[spec.Id] = (part.Read, hasFocus, part.Selection);
        }
    }

    /// <summary>Sets a timer that a dump waits for.</summary>
    public static void Later(int milliseconds, Action action)
    {
        timers++;
        startTimer(milliseconds, () =>
        {
            action();
            timers--;
        });
    }

    /// <summary>Gives the handler for changes of a box whose state the application decides, at once or late.</summary>
    public static Action FollowClicks(Spec spec, Action<string> show)
    {
        var (tick, isShowing) = (spec.State.Tick, false);
        void Show(string shown)
        {
            isShowing = true;
            show(tick = shown);
            isShowing = false;
        }
        Show(tick);
        return () =>
        {
            if (isShowing)
            {
                return;
            }
            spec.Block();
            Show(spec.LateMs > 0 ? tick : spec.After(tick));
            if (spec.LateMs > 0)
            {
                Later(spec.LateMs, () => Show(spec.After(tick)));
            }
        };
    }

    /// <summary>With line feeds only. A length limit can cut a surrogate pair in two.</summary>
    public static string Plain(string text) => Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)).ReplaceLineEndings("\n");

    /// <summary>A range of UTF-16 units, in characters of the plain text.</summary>
    public static int[] Characters(string text, int start, int length) =>
        [.. new[] { start, start + length }.Select(units => Plain(text[..Math.Min(units, text.Length)]).EnumerateRunes().Count())];

    public static string? Joined(IEnumerable<string> names) => names.Any() ? string.Join(", ", names) : null;

    public static string PointerEvent(string name, bool isRight, double x, double y, bool ctrl, bool shift)
    {
        var keys = string.Join('+', new[] { ctrl ? "Ctrl" : "", shift ? "Shift" : "" }.Where(key => key != ""));
        return $"{name} {(isRight ? 3 : 1)} {Math.Round(x)},{Math.Round(y)} {keys}".TrimEnd();
    }

    private static void Dump()
    {
        if (timers > 0)
        {
            startTimer(10, Dump);
            return;
        }
        var states = Parts.ToDictionary(part => part.Key, part => part.Value.Read());
        // A container is added after its children.
        var focused = Parts.FirstOrDefault(part => part.Value.HasFocus());
        Output.WriteLine(JsonSerializer.Serialize(new { states, focus = focused.Key, selection = focused.Value.Selection?.Invoke() }));
    }
}
