using System.Collections.Generic;
using System.Linq;
using System.Windows;
using System.Windows.Controls;
using System.Windows.Documents;

namespace Wpf;

internal static class RichText
{
    public static Part<FrameworkElement> Build(Spec spec)
    {
        var box = new RichTextBox { Height = Gallery.EditorHeight, VerticalScrollBarVisibility = ScrollBarVisibility.Auto };
        var (document, bold) = (box.Document, spec.State.Bold.Count(weight => weight == 'b'));
        document.Blocks.Clear();
        foreach (var line in spec.State.Text.Split('\n'))
        {
            var paragraph = new Paragraph(new Run(line[..bold]) { FontWeight = FontWeights.Bold }) { Margin = new Thickness(0) };
            paragraph.Inlines.Add(line[bold..]);
            document.Blocks.Add(paragraph);
            bold = 0;
        }
        // The break after the last paragraph is no part of the text.
        List<(string Text, bool IsBold)> All() => [.. Before(document.ContentEnd).SkipLast(1)];
        int Place(TextPointer pointer) => System.Math.Min(Before(pointer).Count(), All().Count);
        return new(
            box,
            () => new { text = string.Concat(All().Select(it => it.Text)), bold = string.Concat(All().Select(it => it.IsBold ? 'b' : '.')) },
            () => [Place(box.Selection.Start), Place(box.Selection.End)]);
    }

    private static IEnumerable<(string Text, bool IsBold)> Before(TextPointer end)
    {
        const LogicalDirection Forward = LogicalDirection.Forward;
        for (var at = end.DocumentStart; at.CompareTo(end) < 0; at = at.GetNextContextPosition(Forward))
        {
            if (at.GetPointerContext(Forward) == TextPointerContext.ElementEnd && at.Parent is Paragraph or LineBreak)
            {
                yield return ("\n", false);
            }
            var text = string.Concat(at.GetTextInRun(Forward).Take(at.GetOffsetToPosition(end)));
            foreach (var character in Gallery.Plain(text).EnumerateRunes())
            {
                yield return (character.ToString(), character.Value != '\n' && ((TextElement)at.Parent).FontWeight == FontWeights.Bold);
            }
        }
    }
}
