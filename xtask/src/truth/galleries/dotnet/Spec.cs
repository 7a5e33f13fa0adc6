using System.Collections.Generic;
using System.Linq;
using System.Threading;

/// <summary>A widget to build. widget.rs explains the fields.</summary>
internal sealed record Spec(
    string Id, string Name, string Kind, Spec.Start State, string[] Options, Spec[] Children,
    bool Disabled, bool Hidden, bool ReadOnly, int? MaxLength, bool DigitsOnly, bool UpperCase,
    double Minimum, double Maximum, int Decimals, bool ThreeStates, int BlockMs, int LateMs)
{
    internal sealed record Start(string Text, string Bold, double Number, string Tick, string[][] Rows);

    /// <summary>Whether the widget shows its name itself. The others get a label.</summary>
    public bool IsCaptioned => Kind is "check_box" or "toggle" or "button" or "menu" or "context_menu" or "canvas"
        or "group" or "scroller" or "tabs" or "expander" or "popup" or "dialog" or "close";

    /// <summary>A tree's top rows, each with its children.</summary>
    public IEnumerable<IGrouping<string, string>> Branches =>
        Options.Select(path => path.Split('/')).GroupBy(names => names[0], names => names.ElementAtOrDefault(1) ?? "");

    public void Block() => Thread.Sleep(BlockMs);

    /// <summary>What a field keeps of a text that is put into it.</summary>
    public string Filter(string text) => string.Concat(
        DigitsOnly ? text.Where(char.IsAsciiDigit)
        : text.Select(letter => UpperCase && char.IsAscii(letter) ? char.ToUpperInvariant(letter) : letter));

    /// <summary>The state that a click leads to.</summary>
    public string After(string tick) => tick == "on" ? "off" : tick == "off" && ThreeStates ? "mixed" : "on";

    /// <summary>Builds a menu's items. `add` is given the parent, which is null at the top, and a name.</summary>
    public void BuildMenu<T>(System.Func<T?, string, T> add, System.Action<T, string> finish) where T : class
    {
        Dictionary<string, T> items = [];
        foreach (var path in Options)
        {
            T? parent = null;
            foreach (var name in path.Split(" > "))
            {
                parent = items.TryGetValue(name, out var known) ? known : items[name] = add(parent, name);
            }
            finish(parent!, path);
        }
    }
}
