apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ toJson .Values.greeting }}
  role: {{ toJson .Values.role }}
